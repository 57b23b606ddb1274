//! From the ranges that Chrome counted to the parts of a text that were not used.

/// A start and an end, in characters.
pub type Range = (u64, u64);

/// The parts of `0..length` that were not used, in order. Ranges nest, and the innermost one decides.
pub fn unused(mut counted: Vec<(Range, bool)>, length: u64) -> Vec<Range> {
    // The sort is stable, and of two equal ranges V8 gives the outer first.
    counted.sort_by_key(|((start, end), _)| (*start, std::cmp::Reverse(*end)));
    let (mut gaps, mut around, mut at) = (Vec::<Range>::new(), Vec::<(u64, bool)>::new(), 0);
    for ((start, end), is_used) in counted.into_iter().chain([((length, length), true)]) {
        while at < start.min(length) {
            while around.pop_if(|(end, _)| *end <= at).is_some() {}
            let (until, was_used) = around.last().copied().unwrap_or((length, false));
            let until = until.min(start).min(length);
            match gaps.last_mut() {
                _ if was_used => {}
                Some((_, end)) if *end == at => *end = until,
                _ => gaps.push((at, until)),
            }
            at = until;
        }
        around.push((end, is_used));
    }
    gaps
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_range_decides_each_character() {
        let mut seed = 7_u64;
        let mut roll = |below: u64| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) % below
        };
        for _ in 0..2000 {
            let length = roll(30);
            let counted = Vec::from_iter((0..roll(7)).map(|_| ((roll(35), roll(35)), roll(2) == 0)));
            let is_used = |at: u64| {
                let holding = counted.iter().filter(|((start, end), _)| (*start..*end).contains(&at));
                holding.max_by_key(|((start, end), _)| (*start, std::cmp::Reverse(*end))).is_some_and(|it| it.1)
            };
            let gaps = unused(counted.clone(), length);
            let told = Vec::from_iter(gaps.iter().flat_map(|(start, end)| *start..*end));
            assert_eq!(told, Vec::from_iter((0..length).filter(|at| !is_used(*at))), "{counted:?}");
            assert!(gaps.windows(2).all(|pair| pair[0].1 < pair[1].0), "{gaps:?}");
        }
    }
}

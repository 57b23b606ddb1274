//! Which seats to take. It knows only where seats are, and which are free.

use std::ops::Range;

/// Seats further apart than this many times the usual distance have an aisle between them.
const AISLE: f64 = 1.4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wish {
    /// This far from the front or the left, from 0 to 1.
    Near(f64),
    /// This row or seat and no other, from 0.
    Exactly(usize),
}

/// Each row from the front, and in it each seat from the left: its centre, and whether it can be taken.
pub type Hall = Vec<Vec<(f64, bool)>>;

/// The runs of free seats with no aisle in them.
fn runs(row: &[(f64, bool)], pitch: f64) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, (x, _)) in row.iter().enumerate().filter(|(_, (_, is_free))| *is_free) {
        match runs.last_mut() {
            Some(run) if run.end == at && x - row[at - 1].0 <= pitch * AISLE => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}

fn pitch_of(hall: &Hall) -> f64 {
    let mut steps: Vec<f64> = hall.iter().flat_map(|row| row.windows(2).map(|pair| pair[1].0 - pair[0].0)).collect();
    steps.sort_by(f64::total_cmp);
    steps.get(steps.len() / 2).copied().unwrap_or(1.0).max(1.0)
}

pub fn sides(hall: &Hall) -> (f64, f64) {
    hall.iter().flatten().fold((f64::MAX, f64::MIN), |(left, right), (x, _)| (left.min(*x), right.max(*x)))
}

/// The row, and the seats in it: side by side, nearest to the wishes, and leaving no free seat alone beside them.
pub fn choose(hall: &Hall, count: usize, row_wish: Wish, seat_wish: Wish) -> Option<(usize, Range<usize>)> {
    let (pitch, (left, right)) = (pitch_of(hall), sides(hall));
    let blocks = hall.iter().enumerate().flat_map(|(at, row)| {
        let starts = move |run: Range<usize>| {
            (run.start..(run.end + 1).saturating_sub(count))
                .filter(move |start| start - run.start != 1 && run.end - start - count != 1)
        };
        runs(row, pitch).into_iter().flat_map(starts).map(move |start| (at, start..start + count))
    });
    let cost = |(row, seats): &(usize, Range<usize>)| {
        let rows_off = match row_wish {
            Wish::Near(share) => (*row as f64 - share * (hall.len() - 1) as f64).abs(),
            Wish::Exactly(wanted) => (wanted == *row).then_some(0.0)?,
        };
        let centre = (hall[*row][seats.start].0 + hall[*row][seats.end - 1].0) / 2.0;
        let seats_off = match seat_wish {
            Wish::Near(share) => (centre - left - share * (right - left)).abs() / pitch,
            Wish::Exactly(wanted) => (wanted == seats.start).then_some(0.0)?,
        };
        // The next row's middle is better than this row's far end.
        Some(rows_off * 3.0 + seats_off)
    };
    blocks.filter_map(|block| Some((cost(&block)?, block))).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, block)| block)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `o` is free, `x` taken, and a space an aisle.
    fn hall(rows: &[&str]) -> Hall {
        let seats = |row: &&str| {
            row.chars().enumerate().filter(|(_, it)| *it != ' ').map(|(at, it)| (at as f64 * 30.0, it == 'o')).collect()
        };
        rows.iter().map(seats).collect()
    }

    const MIDDLE: Wish = Wish::Near(0.5);

    #[test]
    fn the_nearest_block_that_strands_no_seat_is_taken() {
        assert_eq!(choose(&hall(&["ooooo"; 3]), 1, MIDDLE, MIDDLE), Some((1, 2..3)));
        assert_eq!(choose(&hall(&["xoooxxx"]), 1, MIDDLE, Wish::Near(0.4)), Some((0, 3..4)));
        assert_eq!(choose(&hall(&["oooooo", "xoooxx", "xxxxxx"]), 2, MIDDLE, MIDDLE), Some((0, 2..4)));
        assert_eq!(choose(&hall(&["xxo oxx"]), 2, MIDDLE, MIDDLE), None);
        assert_eq!(choose(&hall(&["ooooo"; 3]), 2, Wish::Exactly(2), Wish::Exactly(0)), Some((2, 0..2)));
        assert_eq!(choose(&hall(&["ooooo"; 3]), 1, Wish::Exactly(2), Wish::Exactly(1)), None);
    }

    #[test]
    fn in_any_row_the_seats_are_free_and_no_lone_seat_is_made() {
        let lone = |row: &str| row.split('x').filter(|run| run.len() == 1).count();
        for (bits, count) in (0..512_u32).flat_map(|bits| (1..=3).map(move |count| (bits, count))) {
            let mut row: String = (0..9).map(|at| if bits >> at & 1 == 1 { 'o' } else { 'x' }).collect();
            let (before, has_room) =
                (lone(&row), row.split('x').any(|run| run.len() == count || run.len() > count + 1));
            let chosen = choose(&hall(&[&row]), count, MIDDLE, MIDDLE);
            assert_eq!(chosen.is_some(), has_room, "{row} {count}");
            if let Some((_, seats)) = chosen {
                assert_eq!(row[seats.clone()], "o".repeat(count));
                row.replace_range(seats, &"x".repeat(count));
                assert!(lone(&row) <= before, "{row}");
            }
        }
    }
}

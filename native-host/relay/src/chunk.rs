//! Cutting a message into pieces that Chrome accepts.

use tabclaw_protocol::wire::ToWorker;

/// One byte more from the host closes the port.
pub const CHROME_LIMIT: usize = 1024 * 1024;

/// Room for the JSON around a piece's text.
const ENVELOPE_BYTES: usize = 64;

/// Pieces of `text`, each at most `limit` bytes once it is escaped and wrapped.
pub fn split(mut text: &str, limit: usize) -> impl Iterator<Item = ToWorker> {
    std::iter::from_fn(move || {
        let mut size = ENVELOPE_BYTES;
        let end = text.char_indices().find(|(_, letter)| {
            size += match letter {
                '"' | '\\' => 2,
                ..' ' => 6,
                other => other.len_utf8(),
            };
            size > limit
        });
        let (piece, rest) = text.split_at(end.map_or(text.len(), |(at, _)| at));
        text = rest;
        (!piece.is_empty()).then(|| ToWorker::Chunk { text: piece.into(), last: rest.is_empty() })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_cut_into_pieces_that_fit_and_join_again() {
        let letters = ['a', '"', '\\', '\n', '\u{1}', 'é', '語', '😀'];
        let mut seed = 7_u64;
        let mut random = |below: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (seed >> 33) as usize % below
        };
        for _ in 0..300 {
            let (variety, limit) = (1 + random(letters.len()), 70 + random(200));
            let whole: String = (0..1 + random(600)).map(|_| letters[random(variety)]).collect();
            let mut joined = String::new();
            for piece in split(&whole, limit) {
                assert!(serde_json::to_vec(&piece).unwrap().len() <= limit);
                let ToWorker::Chunk { text, last } = piece else { panic!("not a chunk") };
                joined += &text;
                assert_eq!(last, joined == whole);
            }
            assert_eq!(joined, whole);
        }
    }
}

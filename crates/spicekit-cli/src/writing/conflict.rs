//! Git's conflict markers.

/// Whether a line starts, divides or ends a conflict.
pub(super) fn is_marker(line: &str) -> bool {
    marker(line).is_some()
}

fn marker(line: &str) -> Option<u8> {
    let signs = line.split([' ', '\n']).next()?.as_bytes();
    let sign = *signs.first()?;
    let repeated = signs.len() >= 7 && signs.iter().all(|&other| other == sign);
    (repeated && b"<|=>".contains(&sign)).then_some(sign)
}

/// The text as each side of its conflicts would resolve it: ours, theirs, and the base if git
/// printed it. Every line but the markers is in at least one. A text without conflicts has no sides.
pub(super) fn sides(text: &str) -> Vec<String> {
    if !text.lines().any(is_marker) {
        return Vec::new();
    }
    let mut sides = vec![String::new(); 3];
    let mut shown = 2;
    let mut receivers = 0..3;
    for line in text.split_inclusive('\n') {
        match marker(line) {
            Some(b'<') => receivers = 0..1,
            Some(b'=') => receivers = 1..2,
            Some(b'|') => (receivers, shown) = (2..3, 3),
            Some(_) => receivers = 0..3,
            None => sides[receivers.clone()]
                .iter_mut()
                .for_each(|side| side.push_str(line)),
        }
    }
    sides.truncate(shown);
    sides
}

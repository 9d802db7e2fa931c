//! The first line of everything that is stored: `labelshift KIND VERSION CRC32`.

use crate::error::{Error, Result};

const KINDS: [&str; 4] = ["model", "monitor", "quantifier", "summary"];

/// `content`, after a line that says what it is and lets damage be detected.
pub fn seal(kind: &str, version: u32, content: &[u8]) -> Vec<u8> {
    [format!("labelshift {kind} {version} {:08x}\n", crc32fast::hash(content)).as_bytes(), content]
        .concat()
}

/// The format version and the content of [`seal`]ed bytes.
///
/// # Errors
///
/// The bytes are of another kind, damaged, or newer than `newest`.
pub fn unseal<'a>(kind: &str, newest: u32, bytes: &'a [u8]) -> Result<(u32, &'a [u8])> {
    let foreign = || {
        let is_of = |other: &&str| bytes.starts_with(format!("labelshift {other} ").as_bytes());
        let other = KINDS.into_iter().find(is_of).map(|other| format!(", but a {other}"));
        Error(format!("this is not a labelshift {kind}{}", other.unwrap_or_default()))
    };
    let rest = bytes.strip_prefix(format!("labelshift {kind} ").as_bytes()).ok_or_else(foreign)?;
    let damaged = || Error(format!("the {kind} is damaged or cut short"));
    let (line, content) =
        rest.split_at(rest.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)?);
    let (version, checksum) =
        std::str::from_utf8(line).ok().and_then(|line| line.split_once(' ')).ok_or_else(damaged)?;
    match version.parse::<u32>() {
        Ok(version) if version > newest => Err(Error(format!(
            "the {kind} has format version {version}, and this labelshift reads up to {newest}; upgrade it"
        ))),
        Ok(version @ 1..) if checksum == format!("{:08x}", crc32fast::hash(&content[1..])) => {
            Ok((version, &content[1..]))
        }
        _ => Err(damaged()),
    }
}

/// The parts in a row, each after its length as a little-endian word.
pub fn frame(parts: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let framed = |part: Vec<u8>| (part.len() as u64).to_le_bytes().into_iter().chain(part);
    parts.into_iter().flat_map(framed).collect()
}

/// The first of the [`frame`]d parts and all that follows it, unless it is cut short.
pub fn split_frame(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(usize::try_from(u64::from_le_bytes(*len)).ok()?)
}

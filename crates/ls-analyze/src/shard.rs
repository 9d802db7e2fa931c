//! One part of a target, as it is kept and sent.

use std::collections::HashMap;

use ls_store::{frame, split_frame};

use crate::analyzer::Analyzer;
use crate::error::Result;
use crate::groups::{Groups, split};
use crate::sums::{Sums, damaged};
use crate::target::Target;

/// What an [`Analyzer`] keeps of some rows. For each of their groups, that is a summary for the estimate and
/// sums for the tests.
#[derive(Clone, Debug)]
pub struct Shard {
    /// In order of first appearance. Rows with no groups make one piece, which has no name.
    pub(crate) pieces: Vec<Piece>,
    pub(crate) n_rows: usize,
}

/// The rows of one group.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub(crate) group: Option<String>,
    pub(crate) first_row: usize,
    pub(crate) sums: Sums,
}

impl Analyzer {
    /// Does the per-row work on one part of a target. Any thread can do that for
    /// [`Stream::add_shard`](crate::Stream::add_shard), and any machine for [`analyze_shards`](Self::analyze_shards).
    ///
    /// # Errors
    ///
    /// Another number of classes, or too many groups.
    pub fn shard(&self, target: &Target<'_>) -> Result<Shard> {
        let mut groups = Groups::default();
        let parts = split(target, |row, name| groups.insert(row, name))?;
        let pieces = parts.iter().zip(self.sums(target, &parts)?).map(|(part, sums)| Piece {
            group: groups.name(part.group).map(str::to_owned),
            first_row: part.rows[0],
            sums,
        });
        Ok(Shard { pieces: pieces.collect(), n_rows: target.posteriors.n_rows() })
    }
}

impl Shard {
    /// Its answer in one pass of [`Analyzer::analyze_shards`]: sums alone, however many rows it has.
    ///
    /// # Errors
    ///
    /// [`Error::Quantify`](crate::Error::Quantify) if `point` is not one that its analyzer asks about.
    pub fn reduce(&self, point: &[f64]) -> Result<Self> {
        let asked = unpack(point).ok_or(ls_quantify::Error::DifferentFit)?;
        let mut pieces = Vec::new();
        for Piece { group, first_row, sums } in &self.pieces {
            // The first pass has no point, and is for every group.
            let own = asked.get(group.as_deref().unwrap_or_default().as_bytes()).copied();
            if let Some(own) = own.or(point.is_empty().then_some(point)) {
                let sums = sums.reduce(own)?;
                pieces.push(Piece { group: group.clone(), first_row: *first_row, sums });
            }
        }
        Ok(Self { pieces, n_rows: self.n_rows })
    }

    /// The bytes to send. They are for the same release, and not for storing.
    pub fn to_bytes(&self) -> Vec<u8> {
        let word = |number: usize| (number as u64).to_le_bytes().to_vec();
        let mut bytes = [word(self.n_rows), word(self.pieces.len())].concat();
        for Piece { group, first_row, sums } in &self.pieces {
            bytes.extend(word(*first_row));
            bytes.extend(frame([frame(group.clone().map(String::into_bytes)), sums.to_bytes()]));
        }
        bytes
    }

    /// Loads bytes that were sent.
    ///
    /// # Errors
    ///
    /// [`Error::Quantify`](crate::Error::Quantify) if they are damaged.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let n_rows = take_word(&mut bytes)?;
        let mut pieces = Vec::new();
        for _ in 0..take_word(&mut bytes)? {
            let first_row = take_word(&mut bytes)?;
            let (name, rest) = split_frame(bytes).ok_or_else(damaged)?;
            let (sums, rest) = split_frame(rest).ok_or_else(damaged)?;
            bytes = rest;
            let group = split_frame(name).map(|(name, _)| String::from_utf8(name.to_vec()));
            let group = group.transpose().map_err(|_| damaged())?;
            pieces.push(Piece { group, first_row, sums: Sums::from_bytes(sums)? });
        }
        if bytes.is_empty() { Ok(Self { pieces, n_rows }) } else { Err(damaged().into()) }
    }
}

fn take_word(bytes: &mut &[u8]) -> Result<usize> {
    let (word, rest) = bytes.split_first_chunk().ok_or_else(damaged)?;
    *bytes = rest;
    Ok(usize::try_from(u64::from_le_bytes(*word)).map_err(|_| damaged())?)
}

/// Appends one group's point to that of a pass: the bytes of its name and then its numbers, each after their count.
pub(crate) fn pack(group: &str, point: &[f64], packed: &mut Vec<f64>) {
    packed.push(group.len() as f64);
    packed.extend(group.bytes().map(f64::from));
    packed.push(point.len() as f64);
    packed.extend(point);
}

/// Each group's point, by its name.
fn unpack(mut packed: &[f64]) -> Option<HashMap<Vec<u8>, &[f64]>> {
    fn counted(numbers: &[f64]) -> Option<(&[f64], &[f64])> {
        let (count, rest) = numbers.split_first()?;
        rest.split_at_checked(*count as usize)
    }
    let mut points = HashMap::new();
    while !packed.is_empty() {
        let (name, rest) = counted(packed)?;
        let (point, rest) = counted(rest)?;
        points.insert(name.iter().map(|&byte| byte as u8).collect(), point);
        packed = rest;
    }
    Some(points)
}

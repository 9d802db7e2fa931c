//! What the header of a stored file detects.

use ls_store::{frame, seal, split_frame, unseal};

#[test]
fn the_checksum_is_crc_32() {
    // The check value of the standard.
    assert_eq!(seal("model", 2, b"123456789"), b"labelshift model 2 cbf43926\n123456789");
}

#[test]
fn damage_another_kind_and_a_newer_version_are_named() {
    let bytes = seal("model", 2, b"content");
    let problem = |kind, newest, bytes: &[u8]| unseal(kind, newest, bytes).unwrap_err().to_string();
    assert!(problem("summary", 2, &bytes).contains("but a model"));
    assert!(problem("model", 1, &bytes).contains("upgrade"));
    assert!(problem("model", 2, &[&bytes[..], b"!"].concat()).contains("damaged"));
    assert!((0..bytes.len()).all(|end| unseal("model", 2, &bytes[..end]).is_err()));
}

#[test]
fn a_frame_that_is_cut_short_gives_no_part() {
    let bytes = frame([vec![1, 2], vec![3]]);
    let (first, rest) = split_frame(&bytes).unwrap();
    assert_eq!((first, split_frame(rest).unwrap().0), (&[1, 2][..], &[3][..]));
    assert_eq!(split_frame(&bytes[..9]), None);
}

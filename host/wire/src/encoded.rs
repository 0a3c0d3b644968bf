//! Files that travel as base64 or as `data:` URLs.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use checkrein_model::json::Malformed;
use data_url::{DataUrl, forgiving_base64};
use encoding_rs::{Encoding, UTF_8};

/// The text of a file, unless it is binary. `data` is a `data:` URL or else base64, and
/// `media_type` is empty if the block gives none.
pub fn text(data: &str, media_type: &str) -> Result<Option<String>, Malformed> {
    if is_address(data) {
        return Ok(None);
    }
    let url = DataUrl::process(data).ok();
    let mime = url.as_ref().map(|url| url.mime_type());
    let media_type = mime.map_or(media_type.into(), ToString::to_string).to_ascii_lowercase();
    let essence = media_type.split(';').next().unwrap_or_default().trim();
    let is_text = essence.starts_with("text/")
        || ["json", "xml", "yaml", "csv"].iter().any(|end| essence.ends_with(end));
    let is_media = ["image/", "audio/", "video/"].iter().any(|kind| essence.starts_with(kind));
    if !is_text && (is_media || essence == "application/pdf") {
        return Ok(None);
    }
    let bytes = match &url {
        Some(url) => url.decode_to_vec().map(|(bytes, _)| bytes),
        None => forgiving_base64::decode_to_vec(standard(data.into()).as_bytes()),
    };
    let Ok(bytes) = bytes else {
        // A laxer decoder at the provider would read what the policies had not.
        return Err(Malformed::new("a file in it is not valid base64"));
    };
    if is_text || Encoding::for_bom(&bytes).is_some() {
        let charset = media_type.split_once("charset=").map_or("", |(_, charset)| charset);
        let label = charset.split(';').next().unwrap_or_default().trim_matches('"');
        // Bytes that are plainly UTF-8 are read so, whatever their label claims.
        let is_plain = !bytes.contains(&0) && str::from_utf8(&bytes).is_ok();
        let encoding = Encoding::for_label_no_replacement(label.as_bytes()).filter(|_| !is_plain);
        return Ok(Some(encoding.unwrap_or(UTF_8).decode(&bytes).0.into_owned()));
    }
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()).filter(|text| is_readable(text)))
}

/// Whether a string is the address of a file, and not its content.
pub fn is_address(text: &str) -> bool {
    ["https://", "http://", "gs://", "s3://"].iter().any(|scheme| text.starts_with(scheme))
}

/// Base64 in its standard alphabet. Google's SDKs write the one for URLs.
pub fn standard(data: Cow<'_, str>) -> Cow<'_, str> {
    match memchr::memchr2(b'-', b'_', data.as_bytes()) {
        Some(_) => data.replace('-', "+").replace('_', "/").into(),
        None => data,
    }
}

/// A file that holds `text` as UTF-8, in the form that `data` has.
pub fn encode_like(data: &str, text: &str) -> String {
    let head = DataUrl::process(data).map(|url| {
        let kind = url.mime_type();
        format!("data:{}/{};base64,", kind.type_, kind.subtype)
    });
    head.unwrap_or_default() + &BASE64_STANDARD.encode(text)
}

/// Whether a file of no known type is text. A few stray bytes must not hide the rest.
fn is_readable(text: &str) -> bool {
    let is_stray =
        |c: &char| *c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace());
    !text.starts_with("%PDF-") && text.chars().filter(is_stray).count() * 4 < text.chars().count()
}

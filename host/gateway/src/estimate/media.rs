//! The parts of a request that are not billed as the text that carries them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Estimate;

/// Providers scale an image down to a size of their own.
const IMAGE: Estimate = Estimate { high: 5000, likely: 1500 };
/// A page of a PDF is read both as text and as an image.
const PAGE: Estimate = Estimate { high: 5000, likely: 2000 };
/// The pages assumed for a file that the provider fetches or already has.
const UNSEEN_PAGES: u64 = 20;
/// How PNG, JPEG, GIF and WebP files begin, in base64.
const IMAGE_STARTS: [&str; 4] = ["iVBORw0KGg", "/9j/", "R0lGOD", "UklGR"];
/// The same of MP3, Ogg, FLAC and MP4 files.
const SOUND_STARTS: [&str; 5] = ["SUQz", "//", "T2dnU", "ZkxhQ", "AAAA"];
const PDF_START: &str = "JVBERi0";

/// The tokens of a string under these two keys, unless it is plain text.
pub fn tokens(parent: &str, key: &str, value: &str) -> Option<Estimate> {
    let length = value.len() as u64;
    match (parent, key) {
        ("image_url", "url") | (_, "image_url") => Some(IMAGE),
        ("source", "data") => encoded_file(value),
        ("inlineData" | "inline_data", "data") => {
            encoded_file(value).or_else(|| is_sound(value).then(|| sound(length)))
        }
        (_, "file_data") => {
            encoded_file(value.split_once(";base64,").map_or(value, |(_, data)| data))
        }
        ("source", "url") if names_an_image(value) => Some(IMAGE),
        ("source", "url") | (_, "file_url" | "file_id" | "fileUri" | "file_uri") => {
            Some(pages(UNSEEN_PAGES))
        }
        ("input_audio", "data") => Some(sound(length)),
        // Earlier reasoning, encrypted and in base64.
        ("content", "signature") | (_, "encrypted_content" | "thoughtSignature") => {
            Some(Estimate { high: length / 3, likely: length / 6 })
        }
        _ => None,
    }
}

/// 32 tokens a second, at 8 and at 128 kbit/s.
fn sound(length: u64) -> Estimate {
    Estimate { high: length / 40, likely: length / 640 }
}

fn is_sound(data: &str) -> bool {
    SOUND_STARTS.iter().any(|start| data.starts_with(start))
}

fn names_an_image(url: &str) -> bool {
    let extension = url.split('?').next().and_then(|path| path.rsplit('.').next()).unwrap_or("");
    ["png", "jpg", "jpeg", "gif", "webp"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

fn encoded_file(data: &str) -> Option<Estimate> {
    if IMAGE_STARTS.iter().any(|start| data.starts_with(start)) && !data.contains(' ') {
        return Some(IMAGE);
    }
    let file = data.starts_with(PDF_START).then(|| STANDARD.decode(data).ok())??;
    let count = |word: &str| memchr::memmem::find_iter(&file, word).count() as u64;
    // Page objects may be compressed out of sight, but each page's content is a stream of its own.
    let named = count("/Page").saturating_sub(count("/Pages"));
    Some(pages(if count("/ObjStm") > 0 { named.max(count("endstream")) } else { named }.max(1)))
}

fn pages(count: u64) -> Estimate {
    Estimate { high: PAGE.high * count, likely: PAGE.likely * count }
}

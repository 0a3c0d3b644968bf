//! An image, a document or a recording in a request.

use std::borrow::Cow;

use checkrein_model::json::{Malformed, Node};

use super::Untranslatable;
use super::prompt::Item;
use crate::encoded;

const PDF: &str = "application/pdf";

/// File extensions with their media types. Where a type has several, the first is the one to write.
const EXTENSIONS: [(&str, &str); 21] = [
    ("png", "image/png"),
    ("jpeg", "image/jpeg"),
    ("jpg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
    ("pdf", PDF),
    ("csv", "text/csv"),
    ("html", "text/html"),
    ("md", "text/markdown"),
    ("txt", "text/plain"),
    ("doc", "application/msword"),
    ("docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    ("xls", "application/vnd.ms-excel"),
    ("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    ("mp3", "audio/mpeg"),
    ("mp3", "audio/mp3"),
    ("wav", "audio/wav"),
    ("flac", "audio/flac"),
    ("mp4", "video/mp4"),
    ("mov", "video/quicktime"),
    ("webm", "video/webm"),
];

#[derive(Clone)]
pub struct File<'a> {
    pub media_type: String,
    pub source: Source<'a>,
    pub name: Option<String>,
}

#[derive(Clone)]
pub enum Source<'a> {
    Base64(Cow<'a, str>),
    Url(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Image,
    Audio,
    Video,
    Document,
}

impl<'a> File<'a> {
    /// What is assumed of an image or a document whose address does not say what it is.
    pub const SOME_IMAGE: &'static str = "image/jpeg";
    pub const SOME_DOCUMENT: &'static str = PDF;

    /// A file that came as base64. One that holds text becomes that text, which every model takes.
    pub fn encoded(
        data: Cow<'a, str>,
        media_type: &str,
        name: Option<String>,
    ) -> Result<Item<'a>, Malformed> {
        if let Some(text) = encoded::text(&data, media_type)? {
            return Ok(Self::as_text(&text, name));
        }
        let media_type = media_type.split(';').next().unwrap_or_default().to_ascii_lowercase();
        Ok(Item::File(Self { media_type, source: Source::Base64(encoded::standard(data)), name }))
    }

    pub fn as_text(text: &str, name: Option<String>) -> Item<'a> {
        match name {
            Some(name) => Item::text(&format!("The file {name} holds:\n{text}")),
            None => Item::text(text),
        }
    }

    /// A file in a string that holds an address, a `data:` URL or base64.
    pub fn located(
        string: Node<'a>,
        assumed: &str,
        name: Option<String>,
    ) -> Result<Item<'a>, Malformed> {
        let text = string.text().ok_or_else(|| Malformed::new("a file in it is not a string"))?;
        let by_name =
            |name: &str| media_type_of(name.split(['?', '#']).next()?.rsplit('.').next()?);
        let named = name.as_deref().and_then(by_name);
        if encoded::is_address(&text) {
            let media_type = by_name(&text).or(named).unwrap_or(assumed).into();
            return Ok(Item::File(Self { media_type, source: Source::Url(text.into()), name }));
        }
        let Some((head, _)) = text.strip_prefix("data:").and_then(|url| url.split_once(',')) else {
            return Self::encoded(text, named.unwrap_or(assumed), name);
        };
        let Some(media_type) = head.strip_suffix(";base64").map(String::from) else {
            let text = encoded::text(&text, "")?;
            let text = text.ok_or_else(|| Malformed::new("a binary file in it is not base64"))?;
            return Ok(Self::as_text(&text, name));
        };
        let start = "data:,".len() + head.len();
        let data = match text {
            Cow::Borrowed(text) => text[start..].into(),
            Cow::Owned(mut text) => text.split_off(start).into(),
        };
        Self::encoded(data, &media_type, name)
    }

    pub fn kind(&self) -> FileKind {
        match self.media_type.split('/').next() {
            Some("image") => FileKind::Image,
            Some("audio") => FileKind::Audio,
            Some("video") => FileKind::Video,
            _ => FileKind::Document,
        }
    }

    pub fn is_pdf(&self) -> bool {
        self.media_type == PDF
    }

    pub fn extension(&self) -> Option<&'static str> {
        EXTENSIONS
            .iter()
            .find(|(_, kind)| *kind == self.media_type)
            .map(|(extension, _)| *extension)
    }

    /// Its address, or all of it as a `data:` URL.
    pub fn url(&self) -> Cow<'_, str> {
        match &self.source {
            Source::Base64(data) => format!("data:{};base64,{data}", self.media_type).into(),
            Source::Url(url) => url.into(),
        }
    }

    /// OpenAI refuses a file that has no name.
    pub fn file_name(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("file.{}", self.extension().unwrap_or("bin")))
    }

    /// The refusal of a wire that cannot take it.
    pub fn refusal(&self) -> Untranslatable {
        let form = if matches!(self.source, Source::Url(_)) { " by its address" } else { "" };
        Untranslatable::described(format!("a file of type {:?}{form}", self.media_type))
    }
}

pub fn media_type_of(extension: &str) -> Option<&'static str> {
    EXTENSIONS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(extension))
        .map(|(_, kind)| *kind)
}

//! The name of a repository, and the ways in which it is written.

use std::fmt;

/// `owner/name`, in lower case.
#[derive(PartialEq)]
pub struct Repo(String);

impl Repo {
    /// From `owner/name`, or from an address.
    pub fn named(text: &str) -> Option<Self> {
        let text = text.trim().trim_end_matches('/');
        Self::at(text).or_else(|| Self::leading(text).filter(|_| text.matches('/').count() == 1))
    }

    /// From an HTTPS or SSH address on `github.com`, or from a path or address of its API.
    pub fn at(address: &str) -> Option<Self> {
        let address = address.to_lowercase();
        let scheme = address.split_once("://").filter(|(scheme, _)| {
            scheme.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '+')
        });
        let (authority, path) = match scheme {
            Some((_, rest)) => rest.split_once('/')?,
            None => address.trim_start_matches('/').split_once([':', '/'])?,
        };
        if authority.contains(['#', '?', '\\']) {
            return None;
        }
        match authority.rsplit('@').next()?.split(':').next()? {
            "github.com" if !address.starts_with('/') => Self::leading(path),
            "api.github.com" | "uploads.github.com" => Self::leading(path.strip_prefix("repos/")?),
            "repos" if scheme.is_none() => Self::leading(path),
            _ => None,
        }
    }

    /// From the first address on `github.com` in some prose.
    pub fn mentioned(text: &str) -> Option<Self> {
        let words =
            text.split(|letter: char| letter.is_whitespace() || "\"'`()<>[],=".contains(letter));
        words
            .filter(|word| word.to_lowercase().contains("github.com"))
            .find_map(|word| Self::at(word.trim_end_matches('.')))
    }

    /// From the first two parts of a path. A `..` further on could lead to another repository.
    fn leading(path: &str) -> Option<Self> {
        let path = path.split(['?', '#']).next()?.trim_start_matches('/').to_lowercase();
        if path.split('/').any(|part| part.replace("%2e", ".") == "..") {
            return None;
        }
        let mut parts = path.split('/');
        let (owner, name) = (parts.next()?, parts.next()?);
        let name = name.strip_suffix(".git").unwrap_or(name);
        let valid = |part: &str| {
            !part.is_empty()
                && part
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
        };
        (valid(owner) && valid(name)).then(|| Self(format!("{owner}/{name}")))
    }
}

impl fmt::Display for Repo {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

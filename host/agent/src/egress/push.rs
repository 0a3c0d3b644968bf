//! Reads the refs of a git push from the start of its request.

use std::path::Path;

use axum::body::{Body, Bytes};
use axum::http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use axum::http::request::Parts;
use checkrein_model::{RefChange, RefUpdate};
use futures_util::{StreamExt, stream};

use super::{Refusal, ancestry};

/// How much of a push is read before it is judged. Its refs come first, and then its commits.
const READ_BYTES: usize = 8 << 20;
const MAX_REFS: usize = 10_000;
const SERVICE: &str = "git-receive-pack";

/// Servers differ in what they go by, so either sign counts.
pub fn is_push(head: &Parts, path: &str) -> bool {
    let kind = head.headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok()).unwrap_or_default();
    [path, kind].iter().any(|text| text.to_ascii_lowercase().contains(SERVICE))
}

/// Gives the refs, and the same body to send on.
pub async fn read(
    head: &Parts,
    body: Body,
    workspace: &Path,
) -> Result<(Vec<RefUpdate>, Body), Refusal> {
    if head.headers.contains_key(CONTENT_ENCODING) {
        return Err(Refusal::Unreadable("it is a compressed push"));
    }
    let (mut chunks, mut start) = (body.into_data_stream(), Vec::new());
    while start.len() < READ_BYTES
        && let Some(chunk) = chunks.next().await
    {
        start.extend(chunk.map_err(|_| Refusal::Unreadable("it broke off"))?);
    }
    let (mut refs, rest) = commands(&start)
        .ok_or(Refusal::Unreadable("it is a push whose refs are malformed, or more than 10,000"))?;
    let pack = memchr::memmem::find(rest, b"PACK\0\0\0").map_or(&[][..], |at| &rest[at..]);
    ancestry::note_fast_forwards(&mut refs, pack, workspace).await;
    Ok((refs, Body::from_stream(stream::iter([Ok(Bytes::from(start))]).chain(chunks))))
}

/// The commands up to the first flush packet, and what follows it. Every update counts as forced so far.
fn commands(mut bytes: &[u8]) -> Option<(Vec<RefUpdate>, &[u8])> {
    let (mut refs, mut is_signed) = (Vec::new(), false);
    loop {
        let (length, rest) = bytes
            .split_first_chunk::<4>()
            .filter(|(it, _)| it.iter().all(u8::is_ascii_hexdigit))?;
        let line;
        (line, bytes) = match usize::from_str_radix(str::from_utf8(length).ok()?, 16).ok()? {
            0 => return Some((refs, rest)),
            length => rest.split_at_checked(length.checked_sub(4)?)?,
        };
        let line = String::from_utf8_lossy(line.split(|byte| *byte == 0).next()?);
        // Git joins a certificate's packets before it reads them, so each must be one whole line.
        if is_signed && line.find('\n').map(|at| at + 1) != Some(line.len()) {
            return None;
        }
        match command(line.strip_suffix('\n').unwrap_or(&line)) {
            Some(update) if refs.len() < MAX_REFS => refs.push(update),
            None if line.trim_end() == "push-cert" => is_signed = true,
            None if is_signed || line.starts_with("shallow ") => {}
            _ => return None,
        }
    }
}

fn command(line: &str) -> Option<RefUpdate> {
    let mut words = line.splitn(3, ' ');
    let mut id = || {
        words.next().filter(|it| {
            [40, 64].contains(&it.len()) && it.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
    };
    let (old, new) = (id()?.to_ascii_lowercase(), id()?.to_ascii_lowercase());
    let is_none = |id: &str| id.bytes().all(|byte| byte == b'0');
    let change = match () {
        () if is_none(&new) => RefChange::Delete,
        () if is_none(&old) => RefChange::Create,
        () => RefChange::Force,
    };
    Some(RefUpdate { name: words.next()?.into(), old, new, change })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ref_is_found_or_the_push_is_refused() {
        let [zero, one, two] = ["0", "1", "2"].map(|digit| digit.repeat(40));
        let (forced, deleted) =
            (format!("{one} {two} refs/heads/a"), format!("{one} {zero} refs/heads/b\n"));
        let created = format!("{zero} {two} refs/tags/c\0 report-status");
        for (lines, expected) in [
            (vec![], Some("")),
            (
                vec![&*format!("shallow {one}"), &created, &forced, &deleted],
                Some("creates refs/tags/c|overwrites refs/heads/a|deletes refs/heads/b"),
            ),
            (
                vec!["push-cert\0 atomic", "pusher a\n", "\n", &deleted, "push-cert-end\n"],
                Some("deletes refs/heads/b"),
            ),
            (vec!["push-cert\0", "\n", &deleted[..20], &deleted[20..], "push-cert-end\n"], None),
            (vec!["push-cert\0", &format!("\n{deleted}"), "push-cert-end\n"], None),
            (vec![&forced, "something else"], None),
        ] {
            let body =
                String::from_iter(lines.iter().map(|line| format!("{:04x}{line}", line.len() + 4)))
                    + "0000PACK";
            let found = commands(body.as_bytes())
                .map(|(refs, _)| Vec::from_iter(refs.iter().map(RefUpdate::line)).join("|"));
            assert_eq!(found.as_deref(), expected, "{lines:?}");
        }
        assert!(
            ["", "00", "0003", "00ffab"].iter().all(|body| commands(body.as_bytes()).is_none())
        );
    }
}

//! Changes as policies and people read them.

use std::collections::HashMap;

use checkrein_model::{ChangeKind, ChangedFile};

use crate::Checkpoints;
use crate::coverage::{IgnoreRules, repository_of};
use crate::error::Result;
use crate::state::{Change, ContentId, Kind, State};

impl Checkpoints {
    /// The changes to files and links, with absolute paths and no texts. Each comes with the change or, for a file that
    /// was renamed, the two changes that it stands for.
    pub fn describe<'c>(
        &self,
        changes: &'c [Change],
    ) -> Result<Vec<(ChangedFile, Vec<&'c Change>)>> {
        let file = |state: Option<State>| state.filter(|it| it.kind != Kind::Folder);
        let content = |state: Option<State>| {
            file(state).filter(|it| it.size > 0 && it.kind == Kind::File)?.content
        };
        let mut removed: HashMap<ContentId, Vec<&Change>> = HashMap::new();
        for change in changes.iter().rev().filter(|it| file(it.after).is_none()) {
            content(change.before)
                .into_iter()
                .for_each(|id| removed.entry(id).or_default().push(change));
        }
        let created = changes.iter().filter(|it| file(it.before).is_none());
        let origins: HashMap<_, _> = created
            .filter_map(|it| Some((&it.key, removed.get_mut(&content(it.after)?)?.pop()?)))
            .collect();
        let moved: std::collections::HashSet<_> = origins.values().map(|it| &it.key).collect();

        let (mut rules, is_in_git) =
            (IgnoreRules::default(), repository_of(&self.root.path).is_some());
        let absolute =
            |change: &Change| self.root.path.join(change.path()).to_string_lossy().into_owned();
        let mut described = Vec::new();
        for change in changes.iter().filter(|it| !it.is_of_a_folder() && !moved.contains(&it.key)) {
            let origin = origins.get(&change.key).copied();
            let (before, after) = (file(origin.unwrap_or(change).before), file(change.after));
            let made_executable = after.is_some_and(|it| it.is_executable())
                && !before.is_some_and(|it| it.is_executable());
            let link = after.filter(|it| it.kind == Kind::Link).and_then(|it| it.content);
            let kind = match (before, after) {
                (_, None) => ChangeKind::Removed,
                _ if link.is_some() => ChangeKind::Linked,
                _ if origin.is_some() => ChangeKind::Renamed,
                (None, _) => ChangeKind::Created,
                (Some(old), Some(new))
                    if made_executable && old.content.is_some() && old.content == new.content =>
                {
                    ChangeKind::MadeExecutable
                }
                _ => ChangeKind::Changed,
            };
            let ignored = rules.ignores(&self.root, &change.key, false);
            let file = ChangedFile {
                from: origin.map(absolute),
                target: link
                    .map(|id| self.database.content(&id))
                    .transpose()?
                    .map(|it| String::from_utf8_lossy(&it).into()),
                made_executable,
                size: after.or(before).map_or(0, |it| it.size),
                tracked: is_in_git && !ignored,
                ignored,
                restorable: before.is_none_or(|it| it.is_saved()),
                ..ChangedFile::new(absolute(change), kind)
            };
            described.push((file, origin.into_iter().chain([change]).collect()));
        }
        Ok(described)
    }

    /// Adds the texts before and after, if each is UTF-8 of at most `max_bytes`. Gives their size.
    pub fn add_texts(
        &self,
        file: &mut ChangedFile,
        changes: &[&Change],
        max_bytes: u64,
    ) -> Result<u64> {
        let text = |state: Option<State>| -> Result<Option<String>> {
            let id = state
                .filter(|it| it.kind == Kind::File && it.size <= max_bytes)
                .and_then(|it| it.content);
            let bytes = id.map(|id| self.database.content(&id)).transpose()?;
            Ok(bytes.and_then(|it| String::from_utf8(it).ok()).filter(|it| !it.contains('\0')))
        };
        file.before = text(changes.first().and_then(|it| it.before))?;
        file.after = text(changes.last().and_then(|it| it.after))?;
        Ok(file.before.iter().chain(&file.after).map(|it| it.len() as u64).sum())
    }
}

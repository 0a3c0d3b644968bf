//! The files that a command changes.

use super::{Command, Options, Word};

/// Names that can be written to without changing a file.
const STREAMS: &[&str] = &["-", "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty"];

impl Command {
    /// The files and folders that the command creates, changes or removes, as normalised paths: its
    /// redirections, and the targets of the usual programs, such as `tee`, `sed -i`, `rm` and `cp`.
    /// A folder stands for anything in it. A path that is not certain has `known` false. What other
    /// programs write, such as a compiler, a script or git, is not seen.
    pub fn changed_paths(&self) -> Vec<Word> {
        let mut paths = self.writes();
        for word in targets(&self.name(), &self.args()) {
            if !STREAMS.contains(&word.text.as_str()) {
                paths.push(self.locate(&word));
            }
        }
        paths
    }

    /// The path that a word names where this command runs. It is not known if that folder is not.
    pub fn locate(&self, word: &Word) -> Word {
        match self.path(&word.text) {
            Some(text) => Word { text, ..*word },
            None => Word { known: false, ..word.clone() },
        }
    }
}

fn targets(program: &str, args: &[Word]) -> Vec<Word> {
    let operands = |valued| Options::parse(args, valued).operands;
    let values = |names| Options::parse(args, names).values(names).cloned().collect::<Vec<_>>();
    match program {
        "rm" | "rmdir" | "unlink" | "tee" | "sponge" => operands(&[]),
        "mkdir" | "mkfifo" => operands(&["-m", "--mode"]),
        "touch" => operands(&["-d", "--date", "-r", "--reference", "-t"]),
        "truncate" => operands(&["-s", "--size", "-r", "--reference"]),
        "shred" => operands(&["-n", "--iterations", "-s", "--size"]),
        "cp" | "mv" | "ln" | "install" | "rsync" => copied(program, args),
        "chmod" | "chown" | "chgrp" => retagged(args),
        "sed" | "gsed" => edited(args, &["-e", "--expression", "-f", "--file"]),
        "perl" | "ruby" => edited(args, &["-e", "-E"]),
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" => {
            let split = Options::parse(args, &["-S", "-T"]);
            let only_prints = split.has(&["-c", "--stdout", "-l", "--list", "-t", "--test"]);
            if only_prints { Vec::new() } else { split.operands }
        }
        "dd" => {
            let output =
                |arg: &Word| Some(Word { text: arg.text.strip_prefix("of=")?.into(), ..*arg });
            args.iter().filter_map(output).collect()
        }
        "sort" => values(&["-o", "--output"]),
        "curl" => {
            let split = Options::parse(args, &["-o", "--output", "-X", "-H", "-d", "-u"]);
            let named_by_url = split.has(&["-O", "--remote-name"]).then(here);
            split.values(&["-o", "--output"]).cloned().chain(named_by_url).collect()
        }
        "wget" => or_here(values(&["-O", "--output-document", "-P", "--directory-prefix"])),
        "unzip" if !Options::parse(args, &["-d"]).has(&["-l", "-p", "-t", "-v", "-Z"]) => {
            or_here(values(&["-d"]))
        }
        "tar" => archived(args),
        "patch" if !args.iter().any(|arg| arg.text == "--dry-run") => {
            let split = Options::parse(args, &["-p", "-i", "--input", "-d", "--directory", "-o"]);
            let named = split.values(&["-d", "--directory", "-o"]).chain(split.operands.first());
            or_here(named.cloned().collect())
        }
        "find" if args.iter().any(|arg| arg.text == "-delete") => {
            let words = args.iter().skip_while(|arg| matches!(&*arg.text, "-H" | "-L" | "-P"));
            or_here(
                words.take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).cloned().collect(),
            )
        }
        _ => Vec::new(),
    }
}

fn here() -> Word {
    Word::literal(".")
}

fn or_here(named: Vec<Word>) -> Vec<Word> {
    if named.is_empty() { vec![here()] } else { named }
}

/// The destination of `cp` and its like, and the sources too if they are moved.
fn copied(program: &str, args: &[Word]) -> Vec<Word> {
    const FOLDER: &[&str] = &["-t", "--target-directory"];
    let valued: &[&str] = match program {
        "rsync" => &["-e", "--rsh", "--exclude", "--include", "-f", "--filter"],
        "install" => {
            &["-t", "--target-directory", "-m", "--mode", "-o", "--owner", "-g", "--group"]
        }
        _ => &["-t", "--target-directory", "-S", "--suffix"],
    };
    let split = Options::parse(args, valued);
    let mut sources = split.operands.clone();
    if program == "install" && split.has(&["-d", "--directory"]) {
        return sources;
    }
    let folder = split.values(FOLDER).next_back().cloned();
    let folder = folder.or_else(|| (program == "ln" && sources.len() == 1).then(here));
    let Some(destination) = folder.clone().or_else(|| sources.pop()) else { return Vec::new() };
    let last_part = destination.text.rsplit('/').next().unwrap_or_default();
    let into_folder =
        folder.is_some() || sources.len() > 1 || matches!(last_part, "" | "." | ".." | "~");
    let inside = |source: &Word| {
        let name = source.text.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let text = format!("{}/{}", destination.text, if name == ".." { "" } else { name });
        Word {
            text,
            known: destination.known && source.known,
            glob: destination.glob || source.glob,
        }
    };
    let mut changed = if into_folder { sources.iter().map(inside).collect() } else { Vec::new() };
    if changed.is_empty() {
        changed.push(destination);
    }
    if program == "mv" {
        changed.extend(sources);
    }
    changed
}

/// The files of `chmod` and its like. A mode such as `-x` looks like an option.
fn retagged(args: &[Word]) -> Vec<Word> {
    let split = Options::parse(args, &["--reference"]);
    let mode_is_option = split.has(&["--reference", "-r", "-w", "-x", "-X", "-s", "-t"]);
    split.operands.into_iter().skip(usize::from(!mode_is_option)).collect()
}

/// The files of an editor that is given `-i`. `script` lists the options that carry its program.
fn edited(args: &[Word], script: &[&str]) -> Vec<Word> {
    // Whatever follows `-i` in a word is a backup suffix, and what follows `-M` or `-I` is a name.
    let in_place = |arg: &Word| match arg.text.strip_prefix('-') {
        Some(long) if long.starts_with('-') => {
            long.starts_with("-in-p") || long == "-i" || long == "-in"
        }
        Some(letters) => letters
            .trim_start_matches(|letter| "Eanlprsuwz0123456789".contains(letter))
            .starts_with('i'),
        None => false,
    };
    if !args.iter().any(in_place) {
        return Vec::new();
    }
    // BSD sed takes its suffix as a word of its own, which is usually empty.
    let rest: Vec<Word> =
        args.iter().filter(|arg| !in_place(arg) && !arg.text.is_empty()).cloned().collect();
    let split = Options::parse(&rest, script);
    let script_is_operand = !split.has(script);
    split.operands.into_iter().skip(usize::from(script_is_operand)).collect()
}

/// The folder that `tar` unpacks into, or the archive that it writes.
fn archived(args: &[Word]) -> Vec<Word> {
    let mut args = args.to_vec();
    if let Some(first) = args.first_mut().filter(|first| !first.text.starts_with('-')) {
        first.text.insert(0, '-');
    }
    let split = Options::parse(&args, &["-f", "--file", "-C", "--directory"]);
    if split.has(&["-x", "--extract", "--get"]) && !split.has(&["-O", "--to-stdout"]) {
        or_here(split.values(&["-C", "--directory"]).cloned().collect())
    } else if split.has(&["-c", "--create", "-r", "--append", "-u", "--update"]) {
        split.values(&["-f", "--file"]).cloned().collect()
    } else {
        Vec::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn targets_are_told_from_sources_scripts_and_modes() {
        for (line, expected) in [
            ("rm -rf a b", "a b"),
            ("cp -r a b", "b"),
            ("cp x/a y/b c", "c/a c/b"),
            ("mv -t c a", "c/a a"),
            ("chmod 644 a", "a"),
            ("chmod -x a", "a"),
            ("sed -n p a", ""),
            ("sed -i.safe s/x/y/ a", "a"),
            ("sed -Ei -e s/x/y/ a b", "a b"),
            ("perl -pi -e s/x/y/ a", "a"),
            ("perl -Mstrict a.pl b", ""),
            ("dd if=a of=b", "b"),
            ("tar xzf a.tgz -C b", "b"),
            ("tar -tf a.tar", ""),
            ("find a -name b -delete", "a"),
        ] {
            let words: Vec<Word> = line.split(' ').map(Word::literal).collect();
            let found: Vec<String> =
                targets(&words[0].text, &words[1..]).into_iter().map(|word| word.text).collect();
            assert_eq!(found.join(" "), expected, "{line}");
        }
    }
}

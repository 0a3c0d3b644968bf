//! The hosts that a call names.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};

use super::host::{Host, has_scheme};
use crate::command::prints_its_arguments;

// The options of each client that take a value, which would otherwise be read as a host.
const CURL: &str = "-A -b -c -C -d -D -e -E -F -H -K -m -o -P -Q -r -T -u -U -w -x -X -y -Y -z \
    --cacert --cert --config --connect-timeout --connect-to --cookie --cookie-jar --data \
    --data-ascii --data-binary --data-raw --data-urlencode --dump-header --form --form-string \
    --header --json --key --limit-rate --max-filesize --max-redirs --max-time --noproxy \
    --oauth2-bearer --output --output-dir --preproxy --proto --proxy --proxy-user --range --referer \
    --request --resolve --retry --retry-delay --retry-max-time --socks4 --socks4a --socks5 \
    --socks5-hostname --unix-socket --upload-file --url --user --user-agent --write-out";
const WGET: &str = "-a -A -B -D -e -i -l -o -O -P -Q -R -t -T -U -w --body-data --body-file \
    --directory-prefix --execute --header --input-file --method --output-document --output-file \
    --password --post-data --post-file --timeout --tries --user --user-agent";
const SSH: &str = "-b -B -c -D -e -E -F -i -I -J -l -L -m -o -O -p -P -Q -R -S -w -W";
const SCP: &str = "-b -c -F -i -J -l -o -P -S";
const RSYNC: &str = "-e -f --chown --exclude --filter --include --rsh";
const PROBES: &str = "-c -i -I -p -q -s -t -w -W -x -X";
const GIT: &str = "-b -c -C -o --branch --depth --filter --git-dir --push-option --work-tree";

/// The hosts of a call's URLs and commands.
pub fn contacted_in(call: &Call) -> Vec<Host> {
    let mut hosts: Vec<Host> = call.urls().iter().filter_map(|url| Host::of_url(url)).collect();
    if call.kind() == ToolKind::Fetch && call.urls().is_empty() {
        hosts.push(Host::Unknown);
    }
    hosts.extend(call.commands().iter().flat_map(contacted_by));
    hosts
}

/// The hosts that one command names, proxies and jump hosts included.
pub fn contacted_by(command: &Command) -> Vec<Host> {
    let args = command.args();
    let split = |valued: &str| Options::parse(&args, &valued.split(' ').collect::<Vec<_>>());
    let mut hosts = match command.name().as_str() {
        "curl" => web(&split(CURL), &["-K", "--config", "--connect-to", "--resolve"]),
        "wget" => web(&split(WGET), &["-i", "--input-file", "-e", "--execute"]),
        "http" | "https" | "xh" => {
            let is_method = |word: &&Word| word.text.bytes().all(|byte| byte.is_ascii_uppercase());
            let operands = split("-a -o --auth --output").operands;
            let target = operands.iter().find(|word| !is_method(word));
            let is_local = |word: &&Word| word.text.starts_with(':');
            target.filter(|word| !is_local(word)).and_then(url).into_iter().collect()
        }
        "ssh" | "mosh" | "ssh-copy-id" => {
            let valued: Vec<&str> = SSH.split(' ').collect();
            let split = Options::leading(&args, &valued);
            // More options may follow the host, until the remote command starts.
            let rest = split.operands.get(1..).unwrap_or_default();
            let later = Options::leading(rest, &valued);
            let target = split.operands.first().and_then(url);
            target.into_iter().chain(detours(&split)).chain(detours(&later)).collect()
        }
        "sftp" => {
            let split = split(SCP);
            let target = split.operands.first().and_then(|word| remote(word).or_else(|| url(word)));
            target.into_iter().chain(detours(&split)).collect()
        }
        "scp" => {
            let split = split(SCP);
            split.operands.iter().filter_map(remote).chain(detours(&split)).collect()
        }
        "rsync" => split(RSYNC).operands.iter().filter_map(remote).collect(),
        "nc" | "ncat" | "netcat" if split(PROBES).has(&["-l", "--listen"]) => Vec::new(),
        "nc" | "ncat" | "netcat" | "telnet" | "ftp" | "ping" | "traceroute" | "host"
        | "nslookup" => split(PROBES).operands.first().and_then(url).into_iter().collect(),
        "dig" => {
            let is_name = |word: &&Word| !word.known || word.text.contains('.');
            split("-p -t").operands.iter().filter(is_name).filter_map(url).collect()
        }
        "socat" => args.iter().filter_map(socat_address).collect(),
        "git" => git(&split(GIT)),
        _ if prints_its_arguments(command) => Vec::new(),
        _ => args.iter().filter_map(mentioned_url).collect(),
    };
    for (name, value) in command.assignments() {
        let is_proxy = ["http_proxy", "https_proxy", "all_proxy"].contains(&&*name.to_lowercase());
        hosts.extend((is_proxy && !value.text.is_empty()).then(|| url(&value)).flatten());
    }
    hosts.extend(command.reads().iter().chain(&command.writes()).filter_map(socket));
    hosts
}

fn url(word: &Word) -> Option<Host> {
    let host = Host::of_url(&word.text);
    // An expansion after the first `/` cannot move the host. Without a `/`, anything can.
    if word.known || word.text.contains('/') { host } else { Some(Host::Unknown) }
}

fn remote(word: &Word) -> Option<Host> {
    let hidden = !word.known && word.text.starts_with(['$', '`']);
    Host::of_remote(&word.text).or(hidden.then_some(Host::Unknown))
}

/// A URL that is a whole argument, or the value of `--option=`.
fn mentioned_url(word: &Word) -> Option<Host> {
    let value = word.text.split_once('=').filter(|(name, _)| !name.contains([':', ' ']));
    let text = value.map_or(&*word.text, |(_, value)| value);
    (has_scheme(text) && !text.contains(char::is_whitespace)).then(|| Host::of_url(text))?
}

/// `opaque` lists the options that send the client somewhere that the line does not show.
fn web(split: &Options, opaque: &[&str]) -> Vec<Host> {
    const ADDRESSES: &[&str] = &[
        "--url",
        "-x",
        "--proxy",
        "--preproxy",
        "--socks4",
        "--socks4a",
        "--socks5",
        "--socks5-hostname",
    ];
    let named = split.operands.iter().chain(split.values(ADDRESSES)).filter_map(url);
    named.chain(split.has(opaque).then_some(Host::Unknown)).collect()
}

/// The hosts that ssh's options add or put in place of the one named.
fn detours(split: &Options) -> Vec<Host> {
    let jumps = split.values(&["-J", "-W"]).flat_map(|word| word.text.split(','));
    let reroutes = split.values(&["-o"]).any(|option| {
        let option = option.text.trim_start().to_lowercase();
        ["proxy", "hostname", "$"].iter().any(|start| option.starts_with(start))
    });
    let hidden = (reroutes || split.has(&["-F"])).then_some(Host::Unknown);
    jumps.filter_map(Host::of_url).chain(hidden).collect()
}

/// A remote that is given by its name, such as `origin`, has no host that the line shows.
fn git(split: &Options) -> Vec<Host> {
    let Some((action, rest)) = split.operands.split_first() else { return Vec::new() };
    let verb = rest.first().map_or("", |word| &word.text);
    let remotes = match (&*action.text, verb) {
        ("fetch", _) if split.has(&["--multiple"]) => rest,
        // What follows the remote is a folder or a refspec, such as `main:main`.
        ("clone" | "fetch" | "ls-remote" | "pull" | "push", _) => rest.get(..1).unwrap_or_default(),
        ("remote" | "submodule", "add" | "set-url") => rest,
        _ => &[],
    };
    let settings = split.values(&["-c"]).filter_map(mentioned_url);
    let mut hosts: Vec<Host> = settings.collect();
    hosts.extend(remotes.iter().chain(split.values(&["--remote", "--repo"])).filter_map(remote));
    // An option that is not known here may have pushed the URL out of first place.
    if !remotes.is_empty() {
        hosts.extend(rest[remotes.len()..].iter().filter_map(mentioned_url));
    }
    hosts
}

fn socat_address(word: &Word) -> Option<Host> {
    let (kind, address) = word.text.split_once(':')?;
    let kind = kind.to_lowercase();
    let connects = ["tcp", "udp", "ssl", "openssl", "socks", "proxy"]
        .iter()
        .any(|start| kind.starts_with(start));
    (connects && !kind.contains("listen"))
        .then(|| Host::of_authority(address.split(',').next().unwrap_or("")))
}

/// Bash opens a connection for a redirection to `/dev/tcp/HOST/PORT`.
fn socket(path: &Word) -> Option<Host> {
    let rest = path.text.strip_prefix("/dev/tcp/").or(path.text.strip_prefix("/dev/udp/"))?;
    rest.split('/').next().map(Host::of_name)
}

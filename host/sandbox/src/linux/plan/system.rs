//! The files of the operating system that programs need.

use std::fs;
use std::path::Path;

use super::view::View;

/// Where the system keeps its programs and libraries.
pub(super) const FOLDERS: &[&str] = &[
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/nix/store",
    "/gnu/store",
    "/sys/devices/system/cpu",
];

/// Named one by one, because a run by root could read every secret in `/etc`.
const ETC: &[&str] = &[
    "alternatives",
    "ca-certificates/extracted",
    "crypto-policies",
    "debian_version",
    "fonts",
    "locale.alias",
    "localtime",
    "magic",
    "maven/logging",
    "maven/m2.conf",
    "mime.types",
    "os-release",
    "perl",
    "pki/ca-trust",
    "pki/tls/certs",
    "pki/tls/openssl.cnf",
    "protocols",
    "services",
    "shells",
    "ssl/cert.pem",
    "ssl/certs",
    "ssl/openssl.cnf",
    "terminfo",
    "timezone",
];

/// Entries of `/etc` whose names go on with a version or a suffix.
const ETC_PREFIXES: &[&str] = &["java", "ld-musl", "ld.so.", "python"];

pub(super) fn show(view: &mut View) {
    FOLDERS.iter().for_each(|folder| view.show(Path::new(folder)));
    ETC.iter().for_each(|name| view.show(&Path::new("/etc").join(name)));
    for entry in fs::read_dir("/etc").into_iter().flatten().flatten() {
        let name = entry.file_name();
        if ETC_PREFIXES.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            view.show(&entry.path());
        }
    }
}

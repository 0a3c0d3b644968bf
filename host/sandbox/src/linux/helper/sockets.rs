//! A seccomp filter for the ways onto a network that Landlock's TCP rules do not see.

use std::collections::BTreeMap;

use seccompiler::SeccompCmpOp::{MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// The bits of a socket's type that are not flags.
const TYPE: u64 = 0xf;
/// Marks a call of the x32 ABI, which has the architecture of x86-64 and its own numbers.
const X32: i64 = 0x4000_0000;

/// Refuses this thread every socket but connected pairs, and plain TCP or Unix ones if asked.
pub(super) fn restrict(tcp: bool, unix: bool) -> Result<(), seccompiler::Error> {
    let filter = SeccompFilter::new(
        refusals(tcp, unix)?,
        SeccompAction::Allow,
        SeccompAction::Errno(libc::EACCES as u32),
        std::env::consts::ARCH.try_into()?,
    )?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}

/// A call is refused if any of its rules matches, or if it has none.
fn refusals(tcp: bool, unix: bool) -> Result<BTreeMap<i64, Vec<SeccompRule>>, BackendError> {
    let families = [(libc::AF_INET, tcp), (libc::AF_INET6, tcp), (libc::AF_UNIX, unix)];
    let allowed = families.iter().filter(|(_, allowed)| *allowed);
    let other_family: Vec<_> = allowed.map(|(family, _)| (0, Ne, *family)).collect();
    let mut socket = Vec::new();
    if !other_family.is_empty() {
        socket.push(rule(&other_family)?);
        socket.push(rule(&[(2, Ne, 0), (2, Ne, libc::IPPROTO_TCP)])?);
        for kind in (0..=TYPE as i32).filter(|kind| *kind != libc::SOCK_STREAM) {
            socket.push(rule(&[(0, Ne, libc::AF_UNIX), (1, MaskedEq(TYPE), kind)])?);
        }
    }
    let mut pair = vec![rule(&[(0, Ne, libc::AF_UNIX)])?];
    if !unix {
        // Either end of a datagram pair can send to any path.
        pair.push(rule(&[(1, MaskedEq(TYPE), libc::SOCK_DGRAM)])?);
        pair.push(rule(&[(1, MaskedEq(TYPE), libc::SOCK_RAW)])?);
    }
    // TCP Fast Open connects without a call to `connect`.
    let fast_open = |flags| {
        rule(&[(flags, MaskedEq(libc::MSG_FASTOPEN as u64), libc::MSG_FASTOPEN)]).map(|it| vec![it])
    };
    let calls = [
        (libc::SYS_socket, 41, socket),
        (libc::SYS_socketpair, 53, pair),
        (libc::SYS_sendto, 44, fast_open(3)?),
        (libc::SYS_sendmsg, 518, fast_open(2)?),
        (libc::SYS_sendmmsg, 538, fast_open(3)?),
        // An io_uring can make sockets without passing this filter.
        (libc::SYS_io_uring_setup, 425, Vec::new()),
    ];
    let both_abis =
        |(call, x32, rules): (_, i64, Vec<_>)| [(X32 | x32, rules.clone()), (call, rules)];
    Ok(calls.into_iter().flat_map(both_abis).collect())
}

/// Matches when every `(argument, comparison, value)` holds.
fn rule(tests: &[(u8, SeccompCmpOp, i32)]) -> Result<SeccompRule, BackendError> {
    let conditions = tests.iter().cloned().map(|(argument, comparison, value)| {
        SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value as u64)
    });
    SeccompRule::new(conditions.collect::<Result<_, _>>()?)
}

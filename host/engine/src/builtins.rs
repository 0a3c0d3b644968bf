//! The embedded components.

/// A component, and the first word of each handler name that it holds. That lets it be compiled
/// only when one of its handlers is wanted.
pub struct Builtin {
    pub families: &'static [&'static str],
    pub bytes: &'static [u8],
}

macro_rules! builtin {
    ($component:literal: $($family:literal),+) => {
        Builtin {
            families: &[$($family),+],
            bytes: include_bytes!(concat!("../../../components/", $component, ".wasm")),
        }
    };
}

/// This is a `static`, since a `const` would put a copy of every component wherever it is used.
pub static BUILTINS: &[Builtin] = &[
    builtin!("access": "access", "approval", "risk_score"),
    builtin!("cel": "cel"),
    builtin!("cost": "cost"),
    builtin!("google": "google"),
    builtin!("guards": "github", "models", "orchestration", "working_dir"),
    builtin!("loops": "loop"),
    builtin!("models": "context", "prompt", "routing"),
    builtin!("pii": "pii"),
    builtin!("review": "review"),
    builtin!("safety": "function", "safety"),
];

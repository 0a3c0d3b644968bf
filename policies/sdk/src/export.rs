//! The glue behind [`export_policies!`](crate::export_policies).

use std::cell::RefCell;

use crate::bindings::checkrein::plugin::registry::Handler;
use crate::{Event, Policy, Result, Verdict, log};

/// A policy, whichever it is.
trait Configured {
    fn judge(&self) -> Result<Verdict>;
    fn convert(&self, from_version: &str, key: &str, value: &[u8]) -> Result<Option<Vec<u8>>>;
}

impl<P: Policy> Configured for P {
    fn judge(&self) -> Result<Verdict> {
        self.evaluate(&Event::current(P::PHASES)?)
    }

    fn convert(&self, from_version: &str, key: &str, value: &[u8]) -> Result<Option<Vec<u8>>> {
        self.migrate(from_version, key, value)
    }
}

thread_local! {
    static CONFIGURED: RefCell<Option<Box<dyn Configured>>> = const { RefCell::new(None) };
}

/// Makes the crate a component that holds the listed policies.
#[macro_export]
macro_rules! export_policies {
    ($($policy:ty),+ $(,)?) => {
        #[doc(hidden)]
        pub struct Policies;

        impl $crate::bindings::exports::checkrein::plugin::judge::Guest for Policies {
            fn describe() {
                $($crate::export::describe::<$policy>(env!("CARGO_PKG_VERSION"));)+
            }

            fn configure(handler: String, params: String) -> ::std::result::Result<(), String> {
                $(if handler == <$policy as $crate::Policy>::NAME {
                    return $crate::export::configure::<$policy>(&params);
                })+
                Err(format!("this component has no policy named {handler}"))
            }

            fn evaluate() -> ::std::result::Result<$crate::Verdict, String> {
                $crate::export::evaluate()
            }
        }

        impl $crate::bindings::exports::checkrein::plugin::migration::Guest for Policies {
            fn migrate(
                _handler: String,
                from_version: String,
                key: String,
                value: Vec<u8>,
            ) -> ::std::result::Result<Option<Vec<u8>>, String> {
                $crate::export::migrate(&from_version, &key, &value)
            }
        }

        // A native linker cannot export the component ABI's symbol names.
        #[cfg(target_arch = "wasm32")]
        $crate::bindings::export!(Policies with_types_in $crate::bindings);
    };
}

pub fn describe<P: Policy>(version: &str) {
    let schema = schemars::schema_for!(P);
    let description = schema.get("description").and_then(|text| text.as_str()).unwrap_or("");
    let handler = Handler::new(P::NAME, version, description);
    handler.params_schema(&schema.as_value().to_string());
    for phase in P::PHASES {
        handler.phase(phase.name());
    }
    for capability in P::NEEDS {
        handler.needs(capability);
    }
    if P::ALWAYS {
        handler.always();
    }
    if P::MASKS {
        handler.masks();
    }
    if P::REUSABLE {
        handler.reusable();
    }
    if P::OBJECTS_ONLY {
        handler.objects_only();
    }
}

pub fn configure<P: Policy>(params: &str) -> std::result::Result<(), String> {
    std::panic::set_hook(Box::new(|panic| log::panicked(&panic.to_string())));
    let policy: P = serde_json::from_str(params).map_err(|error| error.to_string())?;
    check_lists(params, P::LISTS).map_err(|error| error.to_string())?;
    policy.check().map_err(|error| error.to_string())?;
    CONFIGURED.set(Some(Box::new(policy)));
    Ok(())
}

fn check_lists(params: &str, keys: &[&str]) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    let params: serde_json::Value = serde_json::from_str(params)?;
    for key in keys {
        let mut entries = params[key].as_array().into_iter().flatten().filter_map(|it| it.as_str());
        if let Some(entry) = entries.find(|entry| has_bare_comma(entry)) {
            return Err(format!(
                "`{entry}` in `{key}` is one entry, which would match nothing. Make each an entry \
                 of its own. In a pattern, `[,]` stands for a comma"
            )
            .into());
        }
    }
    Ok(())
}

/// Whether a comma stands outside a pattern's braces and brackets.
fn has_bare_comma(entry: &str) -> bool {
    let mut depth = 0;
    entry.chars().any(|c| {
        depth += i32::from(matches!(c, '{' | '[')) - i32::from(matches!(c, '}' | ']'));
        c == ',' && depth <= 0
    })
}

pub fn evaluate() -> std::result::Result<Verdict, String> {
    with_configured(|policy| policy.judge())
}

pub fn migrate(
    from: &str,
    key: &str,
    value: &[u8],
) -> std::result::Result<Option<Vec<u8>>, String> {
    with_configured(|policy| policy.convert(from, key, value))
}

fn with_configured<T>(
    call: impl FnOnce(&dyn Configured) -> Result<T>,
) -> std::result::Result<T, String> {
    CONFIGURED.with_borrow(|configured| match configured {
        Some(policy) => call(&**policy).map_err(|error| error.to_string()),
        None => Err("the policy was not configured".into()),
    })
}

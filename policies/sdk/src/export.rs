//! The glue behind [`export_policies!`](crate::export_policies).

use std::cell::RefCell;

use crate::bindings::checkrein::plugin::registry::Handler;
use crate::{Event, Policy, Result, Verdict, log};

type Evaluate = Box<dyn Fn() -> Result<Verdict>>;

thread_local! {
    static CONFIGURED: RefCell<Option<Evaluate>> = const { RefCell::new(None) };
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
    if P::OBJECTS_ONLY {
        handler.objects_only();
    }
}

pub fn configure<P: Policy>(params: &str) -> std::result::Result<(), String> {
    std::panic::set_hook(Box::new(|panic| log::panicked(&panic.to_string())));
    let policy: P = serde_json::from_str(params).map_err(|error| error.to_string())?;
    policy.check().map_err(|error| error.to_string())?;
    CONFIGURED.set(Some(Box::new(move || policy.evaluate(&Event::current(P::PHASES)?))));
    Ok(())
}

pub fn evaluate() -> std::result::Result<Verdict, String> {
    CONFIGURED.with_borrow(|configured| match configured {
        Some(evaluate) => evaluate().map_err(|error| error.to_string()),
        None => Err("the policy was not configured".into()),
    })
}

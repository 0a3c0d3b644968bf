//! An adapter written as code. Its agent is `curl`, which puts the task to the model once.

use bindings::checkrein::plugin::launch::{self, Delivery};
use bindings::checkrein::plugin::run;

#[allow(unsafe_code, reason = "generated glue for the component ABI")]
mod bindings {
    wit_bindgen::generate!({ path: "../../../wit", world: "adapter" });

    #[cfg(target_arch = "wasm32")]
    use super::OneShot;
    #[cfg(target_arch = "wasm32")]
    export!(OneShot);
}

/// Fixed text: all that varies reaches it through variables and standard input.
const SCRIPT: &str = r#"curl --silent --show-error --fail-with-body --noproxy '*' --json @- \
  --header "Authorization: Bearer $TOKEN" "$GATEWAY/v1/chat/completions""#;

/// The component's exports.
pub struct OneShot;

impl bindings::exports::checkrein::plugin::renderer::Guest for OneShot {
    fn describe() -> Result<(), String> {
        launch::program("sh", "apt-get install dash curl");
        launch::speaks("chat");
        Ok(())
    }

    fn render() -> Result<(), String> {
        launch::arg("-c");
        launch::arg(SCRIPT);
        launch::env("GATEWAY", &run::gateway_url());
        launch::secret_env("TOKEN", "gateway-token");
        let (model, prompt) = (quoted(&run::model()), quoted(&run::prompt()));
        launch::stdin(&format!(
            r#"{{"model": {model}, "messages": [{{"role": "user", "content": {prompt}}}]}}"#
        ));
        launch::manifest("model", Delivery::Injected, "in the request");
        Ok(())
    }
}

/// A JSON string.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' | '\0'..' ' => format!("\\u{:04x}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

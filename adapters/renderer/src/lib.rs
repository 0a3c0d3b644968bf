//! The adapter component behind every config-only pack. It fills a pack's templates from the run
//! and reports the result to the host.

mod pack;
mod template;

use serde_json::{Value, json};

use bindings::checkrein::plugin::{launch, log, run};
use pack::Pack;
use template::Templates;

#[allow(unsafe_code, reason = "generated glue for the component ABI")]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit", world: "adapter" });

    #[cfg(target_arch = "wasm32")]
    use super::Renderer;
    #[cfg(target_arch = "wasm32")]
    export!(Renderer);
}

/// The component's exports.
pub struct Renderer;

impl bindings::exports::checkrein::plugin::renderer::Guest for Renderer {
    fn describe() -> Result<(), String> {
        let pack = read_pack()?;
        launch::program(&pack.program, &pack.install);
        pack.wires.iter().for_each(|wire| launch::speaks(wire));
        for (name, tool) in &pack.tools {
            launch::tool(name, tool.kind, &tool.scripts, &tool.paths, &tool.urls);
        }
        Ok(())
    }

    fn render() -> Result<(), String> {
        let pack = read_pack()?;
        let templates = Templates::new(&variables());
        for arg in &pack.args {
            templates.text(arg)?.inspect(|arg| launch::arg(arg));
        }
        for (name, value) in &pack.env {
            templates.text(value)?.inspect(|value| launch::env(name, value));
        }
        for (name, secret) in &pack.secret_env {
            launch::secret_env(name, secret);
        }
        for (path, contents) in &pack.files {
            templates.text(contents)?.inspect(|contents| launch::file(path, contents));
        }
        templates.text(&pack.stdin)?.inspect(|text| launch::stdin(text));
        for (setting, entry) in &pack.manifest {
            launch::manifest(setting, entry.delivery, &entry.note);
        }
        Ok(())
    }
}

fn read_pack() -> Result<Pack, String> {
    std::panic::set_hook(Box::new(|panic| log::panicked(&panic.to_string())));
    serde_json::from_str(&run::pack()).map_err(|error| format!("the pack is not valid: {error}"))
}

fn variables() -> Value {
    json!({
        "prompt": run::prompt(),
        "model": run::model(),
        "context_window": run::context_window(),
        "max_output_tokens": run::max_output_tokens(),
        "wire": run::wire(),
        "gateway_url": run::gateway_url(),
        "home": run::home(),
        "workspace": run::workspace(),
    })
}

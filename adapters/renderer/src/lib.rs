//! The adapter component behind every config-only pack. It fills a pack's templates from the run
//! and reports the result to the host.

mod file;
mod pack;
mod template;

use serde_json::{Value, json};

use bindings::checkrein::plugin::{launch, log, run};
use pack::{ManifestEntry, Pack};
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
        let mut variables = settings()?;
        RUN.iter().for_each(|(name, _)| variables[name] = Value::Null);
        pack.vars.values().try_for_each(|value| Templates::new(&variables).check(value))?;
        variables["vars"] = pack.vars.keys().map(|name| (name, Value::Null)).collect();
        let templates = Templates::new(&variables);
        pack.templates().try_for_each(|template| templates.check(template))?;

        launch::program(&pack.program, &pack.install);
        pack.verified_with.inspect(|version| launch::verified_with(version));
        pack.wires.iter().for_each(|wire| launch::speaks(wire));
        pack.recognised_by.iter().for_each(|(header, start)| launch::recognised_by(header, start));
        for (name, tool) in &pack.tools {
            launch::tool(name, tool.kind, &tool.scripts, &tool.paths, &tool.urls);
            tool.code.iter().for_each(|argument| launch::tool_code(name, argument));
        }
        Ok(())
    }

    fn render() -> Result<(), String> {
        let pack = read_pack()?;
        if pack.needs_model_limits && run::context_window().and(run::max_output_tokens()).is_none()
        {
            return Err(format!(
                "it needs the limits of the model `{}`. Set its `context_window` and \
                 `max_output_tokens` under `llm.model_catalog.overrides`",
                run::model()
            ));
        }
        let templates = templates(&pack)?;
        render_args(&pack.args, &templates)?;
        for (name, value) in &pack.env {
            templates.text(value)?.inspect(|value| launch::env(name, value));
        }
        for (name, secret) in &pack.secret_env {
            templates.text(secret)?.inspect(|secret| launch::secret_env(name, secret));
        }
        for (path, contents) in &pack.files {
            file::write(path, templates.value(contents)?)?.inspect(|text| launch::file(path, text));
        }
        for (path, capture) in &pack.captured_files {
            launch::captured_file(path, &capture.args, &Vec::from_iter(capture.replace.clone()));
        }
        if pack.ends_with_output {
            launch::ends_with_output();
        }
        templates.text(&pack.stdin)?.inspect(|text| launch::stdin(text));
        for (setting, entry) in &pack.manifest {
            let entry: ManifestEntry = serde_json::from_value(templates.value(entry)?)
                .map_err(|error| format!("the manifest's `{setting}` is not valid: {error}"))?;
            launch::manifest(setting, entry.delivery, &entry.note);
        }
        for warning in &pack.warnings {
            templates.text(warning)?.inspect(|warning| launch::warn(warning));
        }
        Ok(())
    }
}

/// A variable's name, and how to read it.
type Variable = (&'static str, fn() -> Value);

/// The variables besides the settings.
const RUN: [Variable; 8] = [
    ("prompt", || json!(run::prompt())),
    ("model", || json!(run::model())),
    ("context_window", || json!(run::context_window())),
    ("max_output_tokens", || json!(run::max_output_tokens())),
    ("wire", || json!(run::wire())),
    ("gateway_url", || json!(run::gateway_url())),
    ("home", || json!(run::home())),
    ("workspace", || json!(run::workspace())),
];

fn read_pack() -> Result<Pack, String> {
    std::panic::set_hook(Box::new(|panic| log::panicked(&panic.to_string())));
    serde_json::from_str(&run::pack()).map_err(|error| format!("the pack is not valid: {error}"))
}

fn settings() -> Result<Value, String> {
    serde_json::from_str(&run::settings()).map_err(|error| error.to_string())
}

fn templates(pack: &Pack) -> Result<Templates, String> {
    let mut variables = settings()?;
    RUN.iter().for_each(|(name, read)| variables[name] = read());
    let plain = Templates::new(&variables);
    let vars = pack.vars.iter().map(|(name, value)| Ok((name, plain.value(value)?)));
    variables["vars"] = vars.collect::<Result<_, String>>()?;
    Ok(Templates::new(&variables))
}

/// Refuses an argument that only the prompt or the model's name would turn into an option.
fn render_args(args: &[Value], templates: &Templates) -> Result<(), String> {
    let data = [("prompt", run::prompt()), ("model", run::model())];
    let mut options_ended = false;
    for template in args {
        let Some(arg) = templates.text(template)? else { continue };
        let source = template.as_str().unwrap_or_default();
        let leads = |(name, text): &&(&str, String)| {
            source.contains(name) && arg.starts_with(text.trim()) && text.trim().starts_with('-')
        };
        if let Some((name, _)) = data.iter().find(leads)
            && !options_ended
            && !source.starts_with('-')
        {
            return Err(format!(
                "the {name} begins with `-`, so `{source}` would be read as an option. \
                 Put `--` before it in the pack, or write it as `--option={source}`"
            ));
        }
        options_ended |= source == "--";
        launch::arg(&arg);
    }
    Ok(())
}

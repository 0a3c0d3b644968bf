//! Proves that the WIT can grow: a guest built against today's runs on a host that has a later one.

use std::fs;

use wasmtime::component::{Component, Linker, Resource, ResourceType, Val};
use wasmtime::{Engine, Store};
use wit_parser::{Resolve, TypeDefKind};

/// Today's WIT as release 1.2: a new function in every interface, a new method on every resource,
/// and a new interface.
fn grown_wit() -> Resolve {
    let addition = "\n@since(version = 1.2.0)\nadded-later: func() -> string;\n";
    let read = |name| {
        fs::read_to_string(format!("{}/../../wit/{name}.wit", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let mut wit = String::new();
    for line in (["worlds", "policy", "shell", "grants", "adapter"].map(read).concat()).lines() {
        wit += &line.replace("@1.1.0;", "@1.2.0;");
        let opens =
            ["interface ", "resource "].iter().any(|word| line.trim_start().starts_with(word));
        wit += if opens { addition } else { "\n" };
    }
    let mut resolve = Resolve::new();
    resolve.push_str("grown.wit", &format!("{wit}interface later {{{addition}}}")).unwrap();
    resolve
}

/// A host of that WIT, on which every event is a tool call and every counter stands at 3.
fn grown_host(engine: &Engine) -> Linker<()> {
    let (resolve, mut linker) = (grown_wit(), Linker::new(engine));
    for (id, interface) in resolve.interfaces.iter() {
        let name = resolve.id_of(id).unwrap();
        assert!(name.ends_with("@1.2.0") && interface.functions.contains_key("added-later"));
        let mut instance = linker.instance(&name).unwrap();
        for (name, _) in interface
            .types
            .iter()
            .filter(|(_, id)| resolve.types[**id].kind == TypeDefKind::Resource)
        {
            instance.resource(name, ResourceType::host::<()>(), |_, _| Ok(())).unwrap();
        }
        for function in interface.functions.keys() {
            let answer = match function.as_str() {
                "phase" => Val::String("tool_call".into()),
                "[method]call.provider-side" => Val::Bool(false),
                _ => Val::Option(Some(Val::List(vec![Val::U8(b'3')]).into())),
            };
            let gives_call = function == "tool-call";
            let define = instance.func_new(function, move |mut store, _, arguments, results| {
                if let [Val::Resource(borrowed)] = arguments {
                    borrowed.resource_drop(&mut store)?;
                }
                results.fill(answer.clone());
                if gives_call {
                    let call = Resource::<()>::new_own(0).try_into_resource_any(store)?;
                    results.fill(Val::Option(Some(Val::Resource(call).into())));
                }
                Ok(())
            });
            define.unwrap();
        }
    }
    linker
}

#[test]
fn an_old_guest_decides_on_a_host_whose_wit_has_grown() {
    let engine = Engine::default();
    let guest =
        Component::from_binary(&engine, include_bytes!("../../../components/safety.wasm")).unwrap();
    let mut store = Store::new(&engine, ());
    let instance = grown_host(&engine).instantiate(&mut store, &guest).unwrap();
    let judge =
        instance.get_export_index(&mut store, None, "checkrein:plugin/judge@1.2.0").unwrap();
    let mut call = |name, arguments: &[&str]| {
        let function = instance.get_export_index(&mut store, Some(&judge), name).unwrap();
        let arguments: Vec<Val> =
            arguments.iter().map(|text| Val::String(text.to_string())).collect();
        let mut result = [Val::Bool(false)];
        instance
            .get_func(&mut store, function)
            .unwrap()
            .call(&mut store, &arguments, &mut result)
            .unwrap();
        format!("{result:?}")
    };
    for (params, verdict) in [(r#"{"limit": 4}"#, "abstain"), (r#"{"limit": 3}"#, "deny")] {
        call("configure", &["safety.max_tool_calls_per_session", params]);
        assert!(call("evaluate", &[]).contains(verdict));
    }
}

//! The WIT reference, written from the WIT's own comments.

use std::path::Path;

use anyhow::Result;
use wit_parser::{
    Docs, Function, Handle, Interface, Resolve, Type, TypeDef, TypeDefKind, WorldItem,
};

pub const FILE: &str = "docs/reference/wit.md";

const INTRODUCTION: &str = "# WIT reference

`cargo run -p build-components` writes this page from the comments in [`wit/`](../../wit). The SDKs wrap all of it, so it is
needed only for another language. [Writing a policy](writing-policies.md#compatibility) says what stays fixed.
";

pub fn page(root: &Path) -> Result<String> {
    let mut wit = Resolve::new();
    let (package, _) = wit.push_dir(root.join("wit"))?;
    let package = &wit.packages[package];
    let mut page = format!(
        "{INTRODUCTION}\nThe package is `{}`.\n\n| World | Meaning | Imports | Exports |\n|---|---|---|---|\n",
        package.name
    );
    for world in package.worlds.values().map(|id| &wit.worlds[*id]) {
        let [imports, exports] = [&world.imports, &world.exports].map(|items| {
            let names = items.values().filter_map(|item| match item {
                WorldItem::Interface { id, .. } => wit.interfaces[*id].name.as_ref(),
                _ => None,
            });
            names.map(|name| format!("[{name}](#{name})")).collect::<Vec<_>>().join(", ")
        });
        page += &format!("| `{}` | {} | {imports} | {exports} |\n", world.name, line(&world.docs));
    }
    for (name, id) in &package.interfaces {
        page += &section(&wit, name, &wit.interfaces[*id]);
    }
    Ok(page)
}

fn section(wit: &Resolve, name: &str, interface: &Interface) -> String {
    let about = interface.docs.contents.as_deref().unwrap_or_default();
    let mut rows = Vec::new();
    for (name, id) in &interface.types {
        rows.extend(type_rows(wit, name, &wit.types[*id]));
        let own =
            interface.functions.values().filter(|function| function.kind.resource() == Some(*id));
        rows.extend(own.map(|function| function_row(wit, &format!("{name}."), function)));
    }
    let free = interface.functions.values().filter(|function| function.kind.resource().is_none());
    rows.extend(free.map(|function| function_row(wit, "", function)));
    let rows: String =
        rows.iter().map(|(item, docs)| format!("| `{item}` | {} |\n", line(docs))).collect();
    format!("\n## {name}\n\n{about}\n\n| Item | Meaning |\n|---|---|\n{rows}")
}

type Row<'a> = (String, &'a Docs);

/// A type and its members. One that is only taken from another interface has no rows.
fn type_rows<'a>(wit: &Resolve, name: &str, definition: &'a TypeDef) -> Vec<Row<'a>> {
    let member = |member: &str, of: Option<&Type>| {
        format!(
            "{name}.{member}{}",
            of.map(|it| format!(": {}", written(wit, it))).unwrap_or_default()
        )
    };
    let members: Vec<Row> = match &definition.kind {
        TypeDefKind::Record(it) => {
            it.fields.iter().map(|it| (member(&it.name, Some(&it.ty)), &it.docs)).collect()
        }
        TypeDefKind::Variant(it) => {
            it.cases.iter().map(|it| (member(&it.name, it.ty.as_ref()), &it.docs)).collect()
        }
        TypeDefKind::Enum(it) => {
            it.cases.iter().map(|it| (member(&it.name, None), &it.docs)).collect()
        }
        TypeDefKind::Resource => Vec::new(),
        TypeDefKind::Type(Type::Id(other)) if wit.types[*other].name.as_deref() == Some(name) => {
            return Vec::new();
        }
        _ => {
            return vec![(
                format!("type {name} = {}", structure(wit, definition)),
                &definition.docs,
            )];
        }
    };
    [(format!("{} {name}", definition.kind.as_str()), &definition.docs)]
        .into_iter()
        .chain(members)
        .collect()
}

fn function_row<'a>(wit: &Resolve, prefix: &str, function: &'a Function) -> Row<'a> {
    let parameters = function.params.iter().filter(|parameter| parameter.name != "self");
    let parameters: Vec<_> =
        parameters.map(|it| format!("{}: {}", it.name, written(wit, &it.ty))).collect();
    let result = function.result.map(|it| format!(" -> {}", written(wit, &it))).unwrap_or_default();
    (format!("{prefix}{}({}){result}", function.item_name(), parameters.join(", ")), &function.docs)
}

fn written(wit: &Resolve, of: &Type) -> String {
    match of {
        Type::Id(id) => {
            wit.types[*id].name.clone().unwrap_or_else(|| structure(wit, &wit.types[*id]))
        }
        simple => format!("{simple:?}").to_lowercase(),
    }
}

fn structure(wit: &Resolve, definition: &TypeDef) -> String {
    let inner: Vec<Option<Type>> = match &definition.kind {
        TypeDefKind::Type(it) => return written(wit, it),
        TypeDefKind::Handle(Handle::Own(id)) => return written(wit, &Type::Id(*id)),
        TypeDefKind::Handle(Handle::Borrow(id)) => vec![Some(Type::Id(*id))],
        TypeDefKind::List(it) | TypeDefKind::Option(it) => vec![Some(*it)],
        TypeDefKind::Result(it) => vec![it.ok, it.err],
        TypeDefKind::Tuple(it) => it.types.iter().copied().map(Some).collect(),
        _ => Vec::new(),
    };
    let inner: Vec<_> =
        inner.iter().map(|it| it.map_or("_".into(), |it| written(wit, &it))).collect();
    format!("{}<{}>", definition.kind.as_str(), inner.join(", "))
}

/// A comment as one cell of a table.
fn line(docs: &Docs) -> String {
    let words: Vec<_> = docs.contents.iter().flat_map(|text| text.split_whitespace()).collect();
    words.join(" ").replace('|', "\\|")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_committed_page_is_what_the_wit_says_and_every_item_is_explained() {
        let root = crate::repository();
        let page = page(&root).unwrap();
        assert!(
            page == std::fs::read_to_string(root.join(FILE)).unwrap(),
            "run `cargo run -p build-components`"
        );
        assert_eq!(page.lines().find(|line| line.ends_with("|  |")), None);
    }
}

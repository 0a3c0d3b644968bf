//! Embeds each pack's `hook.yaml` as JSON, which a hook parses faster, together with the scripts that it names.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Map, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../adapters");
    let mut packs: Vec<PathBuf> =
        fs::read_dir("../../adapters")?.map(|it| Ok(it?.path())).collect::<std::io::Result<_>>()?;
    packs.sort();
    let mut table = String::new();
    for pack in packs.iter().filter(|pack| pack.join("hook.yaml").is_file()) {
        let dialects: Map<String, Value> =
            serde_yaml::from_str(&fs::read_to_string(pack.join("hook.yaml"))?)?;
        for (name, dialect) in dialects {
            let script =
                dialect["setup"]["script"].as_str().map(|file| fs::read_to_string(pack.join(file)));
            let (agent, json) = (pack.file_name().unwrap_or_default(), dialect.to_string());
            let (about, script) = (dialect["about"].as_str(), script.transpose()?);
            table += &format!(
                "Embedded {{ name: {name:?}, agent: {agent:?}, about: {about:?}, json: {json:?}, script: {script:?} }},\n"
            );
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("dialects.rs"), format!("&[{table}]"))?)
}

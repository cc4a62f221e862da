//! Builds the playground page, and embeds the third-party files that it loads.
//!
//! `playground/assets.json` lists those files in load order, and the npm lock gives their
//! versions. Embedded files carry the same integrity hashes as CDN ones, so the browser test
//! fails when a hash is wrong.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const SOURCE_DIR: &str = "playground";
const CDN_URL: &str = "https://cdn.jsdelivr.net/npm";
/// Relative to the page, so that it survives a proxy's path prefix.
const EMBEDDED_URL: &str = "playground/assets";

struct Asset {
    /// `package/file`, under `node_modules`.
    installed_path: String,
    /// `package@version/file`, on the CDN and on this server.
    versioned_path: String,
    integrity: String,
}

impl Asset {
    fn html_tag(&self, base_url: &str) -> String {
        let url = format!("{base_url}/{}", self.versioned_path);
        let check = format!(r#"integrity="{}" crossorigin"#, self.integrity);
        if url.ends_with(".css") {
            format!(r#"<link rel="stylesheet" href="{url}" {check}>"#)
        } else {
            format!(r#"<script defer src="{url}" {check}></script>"#)
        }
    }

    fn table_row(&self) -> String {
        let path = &self.versioned_path;
        format!(r#"("{path}", include_bytes!(concat!(env!("OUT_DIR"), "/assets/{path}"))),"#)
    }
}

fn main() -> Result<()> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").context("OUT_DIR is not set")?);
    let assets = listed_assets()?;

    let (base_url, table_rows) = match download(&assets, &out_dir) {
        Ok(()) => (EMBEDDED_URL, assets.iter().map(Asset::table_row).collect()),
        Err(error) => {
            println!(
                "cargo::warning=the playground will load GraphiQL from a CDN: {error:#}. \
                 To embed it, get npm working, run `cargo clean -p feedloom` and build again."
            );
            (CDN_URL, String::new())
        }
    };

    let tags: Vec<_> = assets.iter().map(|asset| asset.html_tag(base_url)).collect();
    let page = read_source("index.html")?.replace("<!-- assets -->", &tags.join("\n    "));
    fs::write(out_dir.join("playground.html"), page)?;
    fs::write(out_dir.join("playground_assets.rs"), format!("&[{table_rows}]"))?;
    Ok(())
}

/// Reads a playground file, and has Cargo rerun this script when it changes.
fn read_source(name: &str) -> Result<String> {
    let path = format!("{SOURCE_DIR}/{name}");
    println!("cargo::rerun-if-changed={path}");
    fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))
}

fn listed_assets() -> Result<Vec<Asset>> {
    let manifest: Vec<Value> = serde_json::from_str(&read_source("assets.json")?)?;
    let lock: Value = serde_json::from_str(&read_source("package-lock.json")?)?;
    let resolve = |entry: &Value| {
        let (package, file) = (entry["package"].as_str()?, entry["file"].as_str()?);
        let version = lock["packages"][format!("node_modules/{package}")]["version"].as_str()?;
        Some(Asset {
            installed_path: format!("{package}/{file}"),
            versioned_path: format!("{package}@{version}/{file}"),
            integrity: entry["integrity"].as_str()?.to_owned(),
        })
    };
    manifest
        .iter()
        .map(|entry| resolve(entry).with_context(|| format!("incomplete or not locked: {entry}")))
        .collect()
}

/// Puts the assets under `out_dir/assets`, unless an earlier build left these versions there.
fn download(assets: &[Asset], out_dir: &Path) -> Result<()> {
    let destination = |asset: &Asset| out_dir.join("assets").join(&asset.versioned_path);
    if assets.iter().all(|asset| destination(asset).exists()) {
        return Ok(());
    }

    let npm_dir = out_dir.join("npm");
    npm_ci(&npm_dir)?;
    for asset in assets {
        let to = destination(asset);
        fs::create_dir_all(to.with_file_name(""))?;
        fs::rename(npm_dir.join("node_modules").join(&asset.installed_path), to)
            .with_context(|| format!("npm did not install {}", asset.installed_path))?;
    }
    // The rest is over 100 MB for each build profile.
    Ok(fs::remove_dir_all(npm_dir)?)
}

fn npm_ci(npm_dir: &Path) -> Result<()> {
    fs::create_dir_all(npm_dir)?;
    for name in [".npmrc", "package.json", "package-lock.json"] {
        fs::write(npm_dir.join(name), read_source(name)?)?;
    }
    let output = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(["ci", "--ignore-scripts", "--loglevel=error"])
        .current_dir(npm_dir)
        .output()
        .context("cannot run npm")?;
    // A Cargo warning holds one line, and npm's first one names the cause.
    let stderr = String::from_utf8_lossy(&output.stderr);
    let cause = stderr.lines().next().unwrap_or_default();
    ensure!(output.status.success(), "`npm ci` failed ({cause})");
    Ok(())
}

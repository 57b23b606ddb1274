//! Compiles the service worker to WASM and lists the extension's files for `src/extension.rs` to embed.

use std::{
    env,
    error::Error,
    fmt::Write,
    fs::{self, File},
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

const WASM_TARGET: &str = "wasm32-unknown-unknown";
const BINDGEN_OUTPUT: [&str; 2] = ["worker.js", "worker_bg.wasm"];

/// Meant for the outer build. In the nested one they break the link, run clippy or deadlock.
const NOT_INHERITED: [&str; 4] =
    ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER", "CARGO_BUILD_BUILD_DIR"];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match build() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn build() -> Result<()> {
    // Read at run time, since cargo reuses this program when a target folder is copied to another checkout.
    let own = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = own.parent().ok_or("the installer is outside its workspace")?;
    for input in ["extension-static", "extension-wasm", "protocol/src", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let profile = if env::var("PROFILE")? == "release" { "wasm" } else { "wasm-dev" };

    // OUT_DIR is TARGET/PROFILE/build/UNIT/out and differs between build, test and clippy, which should share the wasm.
    let nested = out.ancestors().nth(4).unwrap_or(&out).join("extension");
    fs::create_dir_all(&nested)?;
    let lock = File::create(nested.join("build.lock"))?;
    lock.lock()?;
    let bound = bind(&compile_worker(root, &nested, profile)?)?;

    let mut files = Vec::new();
    for name in BINDGEN_OUTPUT {
        fs::copy(bound.join(name), out.join(name))?;
        files.push((name.to_owned(), out.join(name)));
    }
    list_static(&root.join("extension-static"), "", &mut files)?;
    files.sort();
    write_table(&out, files)
}

fn compile_worker(root: &Path, target_dir: &Path, profile: &str) -> Result<PathBuf> {
    require_wasm_target()?;
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(root).args(["build", "--package", "tabclaw-worker", "--target", WASM_TARGET]);
    cargo.args(["--profile", profile, "--target-dir"]).arg(target_dir);
    for name in NOT_INHERITED {
        cargo.env_remove(name);
    }
    if !cargo.status()?.success() {
        return Err("the extension's worker did not compile; its errors are above".into());
    }
    Ok(target_dir.join(WASM_TARGET).join(profile).join("tabclaw_worker.wasm"))
}

fn require_wasm_target() -> Result<()> {
    let rustc =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", WASM_TARGET]).output()?;
    if Path::new(String::from_utf8(rustc.stdout)?.trim()).is_dir() {
        return Ok(());
    }
    Err(format!("Tabclaw's extension needs Rust's WebAssembly target. Run:\n\n    rustup target add {WASM_TARGET}\n")
        .into())
}

/// Runs wasm-bindgen, unless it has already seen these bytes, and gives the folder of its output.
fn bind(wasm: &Path) -> Result<PathBuf> {
    let dir = wasm.with_file_name("bound");
    let stamp = dir.join("stamp");
    let wanted = digest(&(fs::read(wasm)?, include_str!("build.rs")));
    if fs::read_to_string(&stamp).is_ok_and(|found| found == wanted) {
        return Ok(dir);
    }
    fs::create_dir_all(&dir)?;
    fs::write(&stamp, "")?;
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(wasm).out_name("worker").web(true)?.typescript(false).omit_default_module_path(false);
    bindgen.remove_name_section(env::var("PROFILE")? == "release").remove_producers_section(true);
    bindgen.generate(&dir).map_err(|error| format!("wasm-bindgen failed: {error:#}"))?;
    fs::write(stamp, wanted)?;
    Ok(dir)
}

fn list_static(dir: &Path, prefix: &str, files: &mut Vec<(String, PathBuf)>) -> Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name.starts_with("tsconfig") || name.ends_with(".d.ts") {
            continue;
        }
        if entry.path().is_dir() {
            list_static(&entry.path(), &format!("{prefix}{name}/"), files)?;
        } else {
            files.push((format!("{prefix}{name}"), entry.path()));
        }
    }
    Ok(())
}

fn write_table(out: &Path, mut files: Vec<(String, PathBuf)>) -> Result<()> {
    let version = env::var("CARGO_PKG_VERSION")?;
    let contents = files.iter().map(|(name, path)| Ok((name, fs::read(path)?))).collect::<Result<Vec<_>>>()?;
    let build = digest(&(&version, contents));
    println!("cargo::rustc-env=TABCLAW_EXTENSION_BUILD={build}");
    fs::write(out.join("build.json"), format!(r#"{{"version":"{version}","build":"{build}"}}"#))?;
    files.push(("build.json".to_owned(), out.join("build.json")));

    let mut table = String::from("&[\n");
    for (name, path) in &files {
        writeln!(table, "    ({name:?}, include_bytes!({path:?})),")?;
    }
    Ok(fs::write(out.join("files.rs"), table + "]\n")?)
}

fn digest(value: &impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

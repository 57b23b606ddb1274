//! Arguments of the evidence tools that work on the evidence folder.

use super::Report;

arguments! {
    pub struct Pack {
        /// The page. The present one otherwise.
        url: Option<String> [everyday],
        /// A pause after the load, for requests that come late.
        wait_ms: u32 [default(1200), within(0, 60_000)],
        /// The most items in each list.
        limit: u32 [default(25), within(1, 1000)],
        /// Save a HAR.
        include_har: bool [default(true)],
        /// Save a trace.
        include_trace: bool [default(true)],
        /// Save the page's storage.
        include_application_export: bool [default(true)],
        /// Add where each credential appears.
        include_token_scan: bool,
        /// Add a CPU profile and coverage.
        include_performance_heavy: bool,
    }

    pub struct Artifacts {
        /// One folder, like `har` or `screenshots`. Bodies are listed only when asked for.
        kind: Option<String>,
        /// Part of the path.
        query: Option<String>,
        /// The most files; the newest come first.
        limit: u32 [default(50), within(1, 10_000)],
        /// How many to pass over.
        offset: u32,
    }

    pub struct ReadArtifact {
        /// The file, within the evidence folder.
        path: String [required],
        /// The first byte to give, from 0.
        start_byte: u32,
        /// The most bytes.
        max_bytes: u32 [default(10_000), within(1, 5_000_000)],
        /// The first line to give instead, from 1.
        start_line: Option<u32> [within(1, 100_000_000)],
        /// The most lines.
        line_count: u32 [default(100), within(1, 100_000)],
    }

    pub struct InspectArtifact {
        /// The file, within the evidence folder.
        path: String [required],
        /// Text to find in it.
        query: Option<String>,
    }

    pub struct SearchArtifacts {
        /// Text to find, in any letter case.
        query: String [required],
        /// One folder.
        kind: Option<String>,
        /// The most matches.
        limit: u32 [default(20), within(1, 1000), alias("maxMatches")],
    }

    pub struct Manifest {
        /// Files that must be there; a missing one is reported.
        artifact_paths: Vec<String>,
        /// Where in the evidence folder to save it.
        path: Option<String>,
    }
}

pub type Bundle = Report;

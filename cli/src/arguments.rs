//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use tabclaw_hub::policy::Approvals;
use tabclaw_installer::clients::Client;
use tabclaw_link::election::HUB_COMMAND;
use tabclaw_link::{BrowserKind, Caller, HostPattern, ProfileName};
use tabclaw_protocol::tools::{self, ToolList};

#[derive(Parser)]
#[command(name = "tabclaw", version, about)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve MCP on standard input and output
    Mcp {
        #[command(flatten)]
        browser: BrowserOptions,
        /// The tools to list; unlisted ones still run
        #[arg(long, value_name = "LIST", default_value = "core", value_parser = tool_list())]
        tools: ToolList,
    },
    /// Run one tool; successive calls share a session
    #[command(after_help = "`tabclaw call chrome_tool_docs` lists the tools.")]
    Call(CallOptions),
    /// Load a page and save all its evidence, with a hashed manifest and an HTML report
    Pack(crate::pack::PackOptions),
    /// Do a whole task from one sentence, or hold a conversation of tasks
    Run(crate::run::RunOptions),
    /// Run the steps in a YAML file, with no model
    Flow(crate::flow::FlowOptions),
    /// Save what a session did, or what you demonstrate, as a flow
    Record(crate::record::RecordOptions),
    /// Work through a JSON chain of goals, each seeing the results of those before
    Workflow(crate::workflow::WorkflowOptions),
    /// Report what has changed in a page since the last look, its clocks and adverts aside
    Watch(crate::watch::WatchOptions),
    /// Run flows, workflows, watches and goals at set times, and send their results to channels
    #[command(subcommand)]
    Schedule(crate::schedule::ScheduleCommand),
    /// List the sessions of `run`, or remove one
    #[command(args_conflicts_with_subcommands = true)]
    Sessions {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(subcommand)]
        change: Option<crate::run::records::SessionChange>,
    },
    /// Show the tokens and cost of `run`, by month and model
    Usage {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Run the hub in the foreground; the options apply to HTTP callers
    Serve {
        #[command(flatten)]
        browser: BrowserOptions,
    },
    /// Show the hub and its browsers
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Open a page with the browsers, sessions, actions, requests, files and notes
    Panel {
        /// Only print its address
        #[arg(long)]
        print: bool,
    },
    /// End the hub and its managed browsers
    Stop,
    /// Watch the tools work a small bundled site, or read a page of your choice
    #[command(after_help = "The demo uses a headless browser unless --browser names another.")]
    Demo {
        /// A page to read in place of the bundled site; nothing on it is pressed
        url: Option<String>,
        #[command(flatten)]
        browser: BrowserOptions,
    },
    /// Set up the extension for your own browser, and the server for MCP clients
    Install(InstallOptions),
    /// Take back all that install did
    Uninstall,
    /// Check each link from the client to the page, and say how to mend it
    Doctor {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        browser: BrowserOptions,
    },
    /// List the profiles that --profile can choose, or name one
    #[command(args_conflicts_with_subcommands = true)]
    Profiles {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(subcommand)]
        change: Option<ProfileChange>,
    },
    /// Let agents use sites, or more, without asking
    #[command(after_help = "A host is example.com, localhost:3000, '*.example.com', or '*' for all public sites.")]
    Allow(GrantOptions),
    /// Close sites to agents, without asking
    Deny {
        /// The hosts
        #[arg(value_name = "HOST", required = true)]
        hosts: Vec<HostPattern>,
    },
    /// Forget what was allowed or denied for a site or, with options, only those grants
    Revoke(GrantOptions),
    /// List what is allowed and denied
    Sites {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// List the skills, and any mistakes in your skill and site files
    Skills {
        /// Print this skill instead
        name: Option<String>,
        /// Print JSON
        #[arg(long, conflicts_with = "name")]
        json: bool,
    },
    /// Choose which presses wait for you
    Approvals {
        /// standard (paying, ordering, transferring, deleting for good), wide (sending and posting too), or off
        #[arg(value_parser = |word: &str| Approvals::try_from(word.to_owned()))]
        level: Approvals,
        /// The site; all sites otherwise. `off` needs one
        host: Option<HostPattern>,
    },
    /// Keep values that agents can type, as {{secret:NAME}}, but never see
    #[command(subcommand)]
    Secret(SecretCommand),
    /// Stop running calls, and refuse new ones until `resume`
    Pause {
        /// Also have the extension let go of every tab
        #[arg(long)]
        disable: bool,
    },
    /// Let agents go on
    Resume,
    /// Show what agents did and what you decided
    Audit {
        /// How many of the newest entries
        #[arg(short = 'n', long, default_value_t = 50)]
        count: usize,
        /// Print a line of JSON for each
        #[arg(long)]
        json: bool,
    },
    /// Print a shell's completion script
    Completions { shell: Shell },
    #[command(hide = true)]
    UnpackExtension { dir: PathBuf },
    #[command(name = HUB_COMMAND, hide = true)]
    Hub,
}

#[derive(Subcommand)]
pub enum ProfileChange {
    /// Give a connected personal profile a name of your choice
    Rename {
        /// Its name now
        from: ProfileName,
        /// Its new name
        to: ProfileName,
    },
}

#[derive(Args)]
pub struct GrantOptions {
    /// The hosts; app:PACKAGE for an Android app
    #[arg(value_name = "HOST", required_unless_present_any = ["history", "bookmarks", "device_shell", "device_files"])]
    pub hosts: Vec<HostPattern>,
    /// Running script and raw DevTools commands on those hosts
    #[arg(long, requires = "hosts")]
    pub script: bool,
    /// Seeing their cookie values and authorisation headers
    #[arg(long, requires = "hosts")]
    pub credentials: bool,
    /// Reading the browsing history
    #[arg(long)]
    pub history: bool,
    /// Reading and changing the bookmarks
    #[arg(long)]
    pub bookmarks: bool,
    /// Running any command on an Android device
    #[arg(long)]
    pub device_shell: bool,
    /// Copying files from and to an Android device
    #[arg(long)]
    pub device_files: bool,
}

#[derive(Subcommand)]
pub enum SecretCommand {
    /// Store a value, which is read from the terminal or from standard input
    Set {
        /// Its name
        name: String,
        /// The host that it may be typed into; may be repeated
        #[arg(long, value_name = "HOST", required = true, value_delimiter = ',')]
        site: Vec<HostPattern>,
    },
    /// List the names and their sites
    List,
    /// Remove one
    Remove {
        /// Its name
        name: String,
    },
}

#[derive(Args)]
pub struct InstallOptions {
    /// Add the server and the skill to this MCP client; may be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',', ignore_case = true, value_parser = client())]
    pub client: Vec<Client>,
    /// Register for the browser that you start with this --user-data-dir, in place of the usual ones
    #[arg(long, value_name = "DIR")]
    pub user_data_dir: Option<PathBuf>,
}

/// What every command that drives a browser takes.
#[derive(Args)]
pub struct BrowserOptions {
    /// personal (your own Chrome; the default), or headed or headless for one that Tabclaw starts
    #[arg(long, value_name = "KIND")]
    pub browser: Option<BrowserKind>,
    /// Which personal profile to use, or the name under which a managed browser keeps its logins
    #[arg(long, value_name = "NAME")]
    pub profile: Option<ProfileName>,
    /// Adopt a browser on this machine that has a debugging port, like http://127.0.0.1:9222
    #[arg(long, value_name = "URL", conflicts_with_all = ["browser", "profile"])]
    pub cdp: Option<String>,
    /// The Android device to use: its serial, or HOST:PORT to connect to it
    #[arg(long, value_name = "SERIAL")]
    pub device: Option<String>,
    /// Allow a site, and script on it, without asking: HOST, HOST:PORT, *.example.com, * for all public sites (without script), or app:PACKAGE; may be repeated
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    pub allow: Vec<HostPattern>,
    /// Ask nobody: refuse at once whatever needs an approval or a handoff
    #[arg(long)]
    pub unattended: bool,
}

impl BrowserOptions {
    pub fn caller(self) -> Caller {
        let browser = self.cdp.as_ref().map(|_| BrowserKind::Adopted).or(self.browser);
        let Self { cdp, device, profile, allow, unattended, .. } = self;
        Caller { browser, cdp, device, profile, allow, unattended, ..Caller::this_process() }
    }
}

#[derive(Args)]
pub struct CallOptions {
    /// The tool's name
    pub tool: String,
    /// Its arguments as a JSON object, or - to read them from standard input
    #[arg(value_name = "JSON")]
    pub arguments: Option<String>,
    /// Print the reply as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub browser: BrowserOptions,
}

fn tool_list() -> impl TypedValueParser<Value = ToolList> {
    PossibleValuesParser::new(ToolList::ALL.iter().map(|list| list.word()))
        .map(|word| ToolList::ALL.iter().copied().find(|list| list.word() == word).unwrap_or_default())
}

fn client() -> impl TypedValueParser<Value = Client> {
    PossibleValuesParser::new(Client::ALL.map(Client::word)).try_map(|word| {
        Client::ALL.into_iter().find(|client| client.word().eq_ignore_ascii_case(&word)).ok_or("it is not a client")
    })
}

/// It also offers tools and kinds of browser, which the real parser leaves to checks with better messages.
pub fn completions(shell: Shell) -> String {
    let offer = |arg: clap::Arg| match arg.get_id().as_str() {
        "tool" => arg.value_parser(PossibleValuesParser::new(tools::all().map(|tool| tool.name))),
        "browser" => arg.value_parser(["personal", "headed", "headless"]),
        _ => arg,
    };
    let all = Arguments::command();
    let shown = all.get_subcommands().filter(|it| !it.is_hide_set()).map(|it| it.clone().mut_args(offer));
    let mut command = clap::Command::new("tabclaw").version(tabclaw_protocol::VERSION).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "tabclaw", &mut script);
    String::from_utf8_lossy(&script).into()
}

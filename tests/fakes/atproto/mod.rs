//! An AT Protocol network on the loopback interface, and the services that actions reach.

mod directory;
mod dns;
mod faults;
mod http;
mod keys;
mod labeler;
mod ozone;
mod pds;
mod repository;
mod smtp;
mod stream;
mod webhook;

use tokio::process::Command;

pub use directory::*;
pub use dns::*;
pub use faults::{Fault, Injection};
pub use http::{Mock, admin_credentials};
pub use keys::*;
pub use labeler::*;
pub use ozone::*;
pub use pds::*;
pub use repository::*;
pub use smtp::*;
pub use stream::*;
pub use webhook::*;

use crate::fakes::hive::without_proxy;
use crate::harness::{Backend, Server, Store, Value};

/// The `[bluesky]` setting without which DID documents cannot name the mocks.
pub const LOCAL: &str = "allow_private_hosts = true\n";
const CONFIG: &str = "network.toml";

pub struct Network {
    pub directory: Mock<Directory>,
    pub dns: Dns,
    pub pds: Mock<Pds>,
}

impl Network {
    pub async fn start() -> Self {
        Self { directory: Mock::start().await, dns: Dns::start().await, pds: Mock::start().await }
    }

    /// Gives the DID an account on the PDS, and a handle that DNS confirms.
    pub fn register(&self, did: &str, handle: &str) {
        self.directory.claim_handle(did, handle);
        self.directory.name_pds(did, &self.pds.url);
        self.dns.confirm_handle(handle, did);
        self.pds.host(did);
    }

    /// Has the PDS serve the repository that one account's Jetstream commits leave.
    pub fn publish(&self, events: &[Value]) {
        let repository = Repository::after(events);
        let did = repository.did.clone();
        self.directory.name_pds(&did, &self.pds.url);
        self.pds.edit(&did, |account| account.repository = Some(repository));
    }

    /// Writes the config that [`configured`] reads. `settings` continue its `[bluesky]` table.
    pub fn configure(&self, store: &Store, settings: &str) {
        let (directory, dns) = (&self.directory.url, self.dns.address);
        store.write(
            CONFIG,
            format!("[bluesky]\nplc_url = \"{directory}\"\ndns_server = \"{dns}\"\n{settings}\n"),
        );
    }

    /// A new database whose config names this network.
    pub async fn store(&self, backend: Backend, settings: &str) -> Store {
        let store = Store::new(backend).await;
        self.configure(&store, settings);
        store
    }
}

/// Puts top-level settings above what [`Network::configure`] wrote.
pub fn prepend_settings(store: &Store, settings: &str) {
    let config = std::fs::read_to_string(store.path(CONFIG)).unwrap();
    store.write(CONFIG, format!("{settings}\n{config}"));
}

/// The command with the config that [`Network::configure`] wrote.
pub fn configured(command: Command) -> Command {
    let mut command = without_proxy(command);
    command.args(["--config", CONFIG]);
    command
}

pub async fn serve_configured(store: &Store, flags: &[&str]) -> Server {
    Server::spawn(store, configured(store.serve_command()).args(flags)).await
}

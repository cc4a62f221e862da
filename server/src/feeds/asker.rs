//! Who a request reads as.

use std::sync::Arc;

use feedloom_entity::Network;

use super::{AccountRecord, Error, Result, View};
use crate::reference::{self, TypedAccount};
use crate::rules::visibility::is_private;
use crate::text::without_nul;
use crate::time::{self, Micros};

/// What a request says about who sent it.
#[derive(Clone, Debug, Default)]
pub struct Asker {
    /// It carried the admin token.
    pub is_admin: bool,
    pub identity: Identity,
}

#[derive(Clone, Debug, Default)]
pub enum Identity {
    #[default]
    Anonymous,
    /// By `X-Viewer`, as typed.
    Named(String),
    /// By a token that has been verified.
    SignedIn { subject: String, expires_at: Option<Micros> },
    /// By a token that is no good, for this reason.
    Refused(&'static str),
}

impl Identity {
    pub const EXPIRED: &str = "the token has expired";
}

impl Asker {
    /// Whether it is known to be the viewer that it names, who may have no account here yet.
    pub(super) fn is_verified(&self) -> bool {
        match self.identity {
            Identity::Named(_) => self.is_admin,
            Identity::SignedIn { .. } => true,
            Identity::Anonymous | Identity::Refused(_) => false,
        }
    }

    pub(super) fn expires_at(&self) -> Option<Micros> {
        if let Identity::SignedIn { expires_at, .. } = self.identity { expires_at } else { None }
    }

    /// `view` is nobody's. A subscription asks again each time that it wakes, so it ends when its token does.
    pub(super) async fn viewer(&self, view: &View) -> Result<Option<Arc<AccountRecord>>> {
        match &self.identity {
            Identity::Anonymous => Ok(None),
            Identity::Refused(reason) => Err(Error::Unauthenticated(reason)),
            Identity::SignedIn { expires_at: Some(at), .. } if *at < time::now() => {
                Err(Error::Unauthenticated(Identity::EXPIRED))
            }
            // Exact, or one user could sign in as another whose id differs only in case.
            Identity::SignedIn { subject, .. } => {
                let subject = without_nul(subject.clone());
                match view.exact_account(reference::of(Network::App, &subject)).await? {
                    // Never as an app's reference, or the user whose id is `app:ann` would be Ann.
                    None => Ok(view
                        .exact_account(subject)
                        .await?
                        .filter(|it| !is_private(it.row.network))),
                    account => Ok(account),
                }
            }
            Identity::Named(typed) => {
                let account = view.find_any_account(typed).await?;
                let network = account
                    .as_ref()
                    .map(|it| it.row.network)
                    .or(TypedAccount::parse(typed).network);
                if !self.is_admin && network.is_some_and(is_private) {
                    return Err(Error::Unauthenticated(
                        "an app's account can be the viewer only through its own token, or together with the admin token",
                    ));
                }
                Ok(account)
            }
        }
    }
}

//! The gate's answers to a call on an Android device. An app is to it what a site is.

use tabclaw_android::{Need, OpenWebView};
use tabclaw_link::app_url;
use tabclaw_protocol::consent::Grant;
use tabclaw_protocol::text::cited;
use tabclaw_protocol::{Fault, FaultKind};
use url::Url;

use super::Inquiry;
use super::inquiry::Manner;
use super::rules::{self, Verdict};

fn address_of(app: &str) -> Result<Url, Fault> {
    let nameless = || Fault::new(FaultKind::Refused, format!("{} is no app's package", cited(app)), "Open an app");
    app_url(app).ok_or_else(nameless)
}

impl Inquiry {
    /// The app whose own file this is, if the session works in its WebView.
    pub(super) fn bundling_app(&self, url: &Url) -> Option<String> {
        OpenWebView::is_bundled(url).then(|| self.hub.devices.webview_of(&self.session))?.map(|webview| webview.app)
    }

    pub(super) async fn check_app(&self, grant: Grant, app: &str, manner: Manner) -> Result<(), Fault> {
        let url = address_of(app)?;
        match self.rules()?.judge_app(&url) {
            Verdict::Refuse(fault) => Err(fault),
            verdict => self.require(grant, Some(&url), verdict == Verdict::Pass, manner).await,
        }
    }

    pub async fn answer_device(&self, need: Need) -> Result<String, Fault> {
        match need {
            Need::App(app) => self.check_app(Grant::Site, &app, Manner::MayAsk).await?,
            Need::OpenApp(app) => self.check_app(Grant::Site, &app, Manner::Quiet).await?,
            Need::Grant(grant) => self.require(grant, None, false, Manner::MayAsk).await?,
            Need::Press { app, stake } => self.approve(&[address_of(&app)?.into()], &stake).await?,
            Need::Site(given) => {
                let url = rules::complete(&given)?;
                return self.check(Grant::Site, &url, Manner::MayAsk).await.map(|()| url.into());
            }
            Need::Secret { app, name } => {
                return self.hub.secrets.current()?.value_for(&name, address_of(&app)?.as_str()).map(Into::into);
            }
        }
        Ok(String::new())
    }
}

//! The HTTP server.

use std::convert::Infallible;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, StatusCode};
use hyper_util::rt::TokioIo;
use pop_metrics::Wording;

use crate::call::{Call, Route};
use crate::error::{Error, ErrorKind, Result};
use crate::guard::{Guard, is_local};
use crate::options::Options;
use crate::session::Session;
use crate::{api, page, timeline};

type Response = hyper::Response<Full<Bytes>>;

const LONGEST_REQUEST: usize = 16 << 20;
/// After a connection could not be accepted, as when no more files may be open.
const PAUSE: Duration = Duration::from_millis(100);

/// The page runs its own scripts alone, talks to this server alone, and goes in no frame. The
/// tables of `pop-report` carry their indents in `style` attributes.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    style-src-attr 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("cache-control", "no-store"),
    ("content-security-policy", POLICY),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

/// A server that listens on the loopback interface, and has yet to answer.
pub struct Viewer {
    listener: TcpListener,
    site: Arc<Site>,
    failures: Receiver<Error>,
}

struct Site {
    session: Arc<Session>,
    guard: Guard,
    port: u16,
}

impl Viewer {
    /// Finds the files of the inputs and takes the port. Nothing is loaded yet.
    ///
    /// # Errors
    ///
    /// If an input is no measurement, the folder of sources is none, or the port is taken.
    pub fn bind(inputs: &[PathBuf], options: Options) -> Result<Self> {
        let wanted = options.port;
        let (report, failures) = channel();
        let session = Arc::new(Session::new(inputs, options, report)?);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, wanted)).map_err(|error| {
            ErrorKind::Io.because(format!("cannot listen on port {wanted}: {error}"))
        })?;
        listener.set_nonblocking(true)?;
        let site = Arc::new(Site {
            session,
            guard: Guard::new()?,
            port: listener.local_addr()?.port(),
        });
        Ok(Self {
            listener,
            site,
            failures,
        })
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.site.port
    }

    /// The page's address with its token. Whoever knows it can see the measurements.
    pub fn address(&self) -> String {
        let Site { guard, port, .. } = &*self.site;
        format!("http://127.0.0.1:{port}/?token={}", guard.token)
    }

    /// An address that is fit for a command line, which other users can read. It leads to the page
    /// once, and on Linux only for this user.
    pub fn invitation(&self) -> String {
        let Site { guard, port, .. } = &*self.site;
        format!("http://127.0.0.1:{port}/?ticket={}", guard.ticket)
    }

    /// Answers until the process ends. Inputs are loaded meanwhile, as the page needs them.
    ///
    /// `on_failure` hears, on this thread, of each input that cannot be loaded. The page says the same.
    ///
    /// # Errors
    ///
    /// If the system gives no thread or no access to the port.
    pub fn serve(self, on_failure: impl Fn(&Error)) -> Result<()> {
        let runtime = (tokio::runtime::Builder::new_current_thread().enable_all()).build()?;
        let session = self.site.session.clone();
        let answer = move || runtime.block_on(self.site.listen(self.listener));
        let answering = std::thread::Builder::new().spawn(answer)?;
        session.start();
        // The failures end with the session, which the other thread then holds alone.
        drop(session);
        self.failures.iter().for_each(|error| on_failure(&error));
        let ended = answering.join();
        Ok(ended.map_err(|_| ErrorKind::Io.because("the server has failed"))??)
    }
}

impl Site {
    async fn listen(self: Arc<Self>, listener: TcpListener) -> std::io::Result<()> {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        loop {
            let Ok((stream, peer)) = listener.accept().await else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            let site = self.clone();
            let service = service_fn(move |request| {
                let site = site.clone();
                async move { Ok::<_, Infallible>(site.answer(peer, request).await) }
            });
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    }

    async fn answer(&self, peer: SocketAddr, request: Request<Incoming>) -> Response {
        let (request, body) = request.into_parts();
        if !is_local(&request.headers) {
            return text(
                StatusCode::FORBIDDEN,
                "The viewer answers its own page alone.",
            );
        }
        let path = request.uri.path().trim_start_matches('/');
        let query = request.uri.query().unwrap_or_default();
        let mut files = (page::FILES.iter().chain(timeline::FILES)).chain([&page::SHARED]);
        if let Some(&(_, file)) = files.find(|it| it.0 == path) {
            return respond(StatusCode::OK, page::content_type(path), file.into());
        }
        if path.is_empty() && self.guard.redeems(query, peer, self.port) {
            let mut response = text(StatusCode::SEE_OTHER, "");
            let page = HeaderValue::try_from(format!("/?token={}", self.guard.token));
            (response.headers_mut()).extend(page.map(|it| (header::LOCATION, it)));
            return response;
        }
        if !self.guard.has_token(query) {
            let why = "This address lacks the viewer's token. Open the one that it printed.";
            return text(StatusCode::FORBIDDEN, why);
        }
        let mut routes = api::ROUTES.iter().chain(timeline::ROUTES);
        match routes.find(|it| path.strip_prefix("api/") == Some(it.0)) {
            Some(route) if request.method == Method::POST => self.call(*route, body).await,
            Some(_) => text(StatusCode::METHOD_NOT_ALLOWED, "Ask with POST."),
            None if path.is_empty() => {
                let html = "text/html; charset=utf-8";
                respond(StatusCode::OK, html, page::INDEX.into())
            }
            None => text(StatusCode::NOT_FOUND, "There is no such page."),
        }
    }

    async fn call(&self, (_, route): Route, body: Incoming) -> Response {
        let Ok(body) = Limited::new(body, LONGEST_REQUEST).collect().await else {
            return text(StatusCode::PAYLOAD_TOO_LARGE, "The request is too long.");
        };
        let waiting = Waiting(Arc::default());
        let call = Call {
            session: self.session.clone(),
            body: body.to_bytes().into(),
            is_abandoned: waiting.0.clone(),
        };
        let wording = (self.session.options.wording).unwrap_or(Wording(|_, _| None));
        let work = move || match route(&call) {
            Ok(reply) => respond(StatusCode::OK, reply.content_type, reply.body.into()),
            Err(error) if error.kind() == ErrorKind::BadRequest => {
                text(StatusCode::BAD_REQUEST, &error.to_string())
            }
            Err(error) => text(StatusCode::UNPROCESSABLE_ENTITY, &error.to_string()),
        };
        let done = tokio::task::spawn_blocking(move || wording.during(work)).await;
        waiting.end();
        done.unwrap_or_else(|error| text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()))
    }
}

/// A connection that closes drops the future that holds this, which raises the flag.
struct Waiting(Arc<AtomicBool>);

impl Waiting {
    fn end(mut self) {
        self.0 = Arc::default();
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

fn text(status: StatusCode, text: &str) -> Response {
    respond(status, "text/plain; charset=utf-8", text.to_owned().into())
}

fn respond(status: StatusCode, content_type: &'static str, body: Bytes) -> Response {
    let mut response = Response::new(Full::new(body));
    *response.status_mut() = status;
    for (name, value) in HEADERS.into_iter().chain([("content-type", content_type)]) {
        (response.headers_mut()).insert(name, HeaderValue::from_static(value));
    }
    response
}

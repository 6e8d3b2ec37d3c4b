//! The one shape of an error.

/// Defines a crate's `Error` around its `ErrorKind`, which must have the variants `Io` and
/// `Cancelled`. Each crate needs a type of its own to convert the errors of others into it.
#[macro_export]
#[doc(hidden)]
macro_rules! define_error {
    () => {
        /// The result of what can fail in this crate.
        pub type Result<T, E = Error> = std::result::Result<T, E>;

        /// A failure, shown as `file: place: cause; remedy`. That is the whole story, so it has no
        /// [`source`](std::error::Error::source).
        #[derive(Clone, Debug)]
        pub struct Error(Box<Details>);

        #[derive(Clone, Debug)]
        struct Details {
            kind: ErrorKind,
            path: Option<std::path::PathBuf>,
            message: $crate::Message,
            io_kind: Option<std::io::ErrorKind>,
        }

        impl ErrorKind {
            #[cold]
            pub(crate) fn because(self, cause: impl Into<$crate::Message>) -> Error {
                Error(Box::new(Details {
                    kind: self,
                    path: None,
                    message: cause.into(),
                    io_kind: None,
                }))
            }
        }

        impl Error {
            /// What sort of thing went wrong.
            pub fn kind(&self) -> ErrorKind {
                self.0.kind
            }

            /// The file concerned, or the name of an input that is no file.
            pub fn path(&self) -> Option<&std::path::Path> {
                self.0.path.as_deref()
            }

            /// The cause, with its figures and its remedy but without the path.
            pub fn message(&self) -> &$crate::Message {
                &self.0.message
            }

            /// What the operating system said, if it refused.
            pub fn io_kind(&self) -> Option<std::io::ErrorKind> {
                self.0.io_kind
            }

            /// The message with the path in front, to stand as a warning or a reason.
            pub fn to_message(&self) -> $crate::Message {
                match self.path() {
                    Some(path) => self.0.message.clone().about(path.display()),
                    None => self.0.message.clone(),
                }
            }

            /// Names the file, unless a closer one is named.
            pub(crate) fn in_path(mut self, path: impl AsRef<std::path::Path>) -> Self {
                self.0.path.get_or_insert_with(|| path.as_ref().into());
                self
            }
        }

        impl std::fmt::Display for Error {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.to_message(), f)
            }
        }

        impl std::error::Error for Error {}

        impl From<std::io::Error> for Error {
            fn from(cause: std::io::Error) -> Self {
                let mut error = ErrorKind::Io.because(cause.to_string());
                error.0.io_kind = Some(cause.kind());
                error
            }
        }

        impl From<$crate::Cancelled> for Error {
            fn from(cancelled: $crate::Cancelled) -> Self {
                ErrorKind::Cancelled.because(cancelled.to_string())
            }
        }
    };
}

//! Decimal numbers between colons, in any form that a line may have.

/// How many bytes must follow the last line break, so that whole words can be loaded.
pub(super) const PADDING: usize = 16;

pub(super) type Parsed<T> = Result<T, &'static str>;

const CUT_OFF: &str = "the line is cut off: it has too few fields";

/// The numbers of one line, in text that ends with a line break and [`PADDING`].
pub(super) trait Fields: Copy {
    /// The next number, and whether it ends the line.
    fn any(&mut self) -> Parsed<(u64, bool)>;

    /// The text from the next field on, if some of it may be [skipped](Self::skip).
    fn unread(&self) -> &[u8] {
        &[]
    }

    fn skip(&mut self, _bytes: usize) {}

    /// A number that more must follow. If none does, that is an error here or at the next.
    #[inline(always)]
    fn inner(&mut self) -> Parsed<u64> {
        Ok(self.any()?.0)
    }

    /// One that is nearly always a single digit.
    #[inline(always)]
    fn digit(&mut self) -> Parsed<u64> {
        self.inner()
    }

    /// One that nearly always has eight digits.
    #[inline(always)]
    fn event_type(&mut self) -> Parsed<u64> {
        self.inner()
    }

    #[inline(always)]
    fn last(&mut self) -> Parsed<u64> {
        match self.any()? {
            (value, true) => Ok(value),
            _ => Err("the line has too many fields"),
        }
    }
}

/// Takes signs, spaces and any number of digits, and says what is wrong with a line.
#[derive(Clone, Copy)]
pub(super) struct Careful<'a>(Option<&'a [u8]>);

impl<'a> Careful<'a> {
    /// `line` is without its line break.
    pub(super) fn new(line: &'a [u8]) -> Self {
        Self(Some(line))
    }
}

impl Fields for Careful<'_> {
    #[inline(never)]
    fn any(&mut self) -> Parsed<(u64, bool)> {
        let mut field = self.0.take().ok_or(CUT_OFF)?;
        if let Some(length) = field.iter().position(|&byte| byte == b':') {
            (field, self.0) = (&field[..length], Some(&field[length + 1..]));
        }
        let (field, is_last) = (field.trim_ascii(), self.0.is_none());
        if field.is_empty() && is_last {
            return Err(CUT_OFF);
        }
        let field = str::from_utf8(field).unwrap_or_default();
        let value = field
            .parse()
            .or_else(|_| field.parse().map(i64::cast_unsigned));
        let value = value.map_err(|_| "a field is not an integer of at most 64 bits")?;
        Ok((value, is_last))
    }
}

/// Refuses what is several lines to the eye, as a header or a comment would hide the others.
pub(super) fn check_line_ends(line: &[u8]) -> Parsed<()> {
    match line.trim_ascii().contains(&b'\r') {
        true => Err("lines end with a bare carriage return; save the file with LF or CRLF"),
        false => Ok(()),
    }
}

/// Splits text into its first line, without the line break, and the rest.
#[inline]
pub(super) fn split_line(text: &[u8]) -> (&[u8], &[u8]) {
    let end = memchr::memchr(b'\n', text).expect("the text ends with a line break");
    (&text[..end], &text[end + 1..])
}

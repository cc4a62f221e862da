//! Reading a JSON Lines file as people save it.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

const GZIP_MAGIC: u8 = 0x1f;

pub fn decompressed(input: impl Read + 'static) -> io::Result<Box<dyn Read>> {
    let mut input = BufReader::new(input);
    // No JSON text or repository starts with this byte. A pipe has no file name to go by.
    let is_gzip = input.fill_buf()?.first() == Some(&GZIP_MAGIC);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(input)) } else { Box::new(input) })
}

pub struct Lines {
    reader: BufReader<Box<dyn Read>>,
    buffer: Vec<u8>,
    max_bytes: usize,
    /// Of the line last returned, from 1.
    pub number: u64,
}

impl Lines {
    pub fn new(input: impl Read + 'static, max_bytes: usize) -> io::Result<Self> {
        let bytes = decompressed(input)?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        Ok(Self {
            reader: BufReader::with_capacity(256 << 10, Box::new(text)),
            buffer: Vec::new(),
            max_bytes,
            number: 0,
        })
    }

    /// The next line, trimmed, or why it cannot be read.
    pub fn next_line(&mut self) -> io::Result<Option<Result<&str, String>>> {
        self.buffer.clear();
        self.number += 1;
        let length = self
            .reader
            .by_ref()
            .take((self.max_bytes as u64).saturating_add(1))
            .read_until(b'\n', &mut self.buffer)?;
        if length > self.max_bytes && !self.buffer.ends_with(b"\n") {
            self.reader.skip_until(b'\n')?;
            return Ok(Some(Err(format!(
                "the line is longer than {} bytes; --max-line-bytes raises that",
                self.max_bytes
            ))));
        }
        let text = str::from_utf8(&self.buffer)
            .map_err(|error| format!("not UTF-8 at byte {}", error.valid_up_to() + 1));
        // Files joined with `cat` keep their byte-order marks.
        Ok((length > 0).then(|| text.map(|text| text.trim_start_matches('\u{feff}').trim())))
    }

    /// Whether the next line would have to wait for more input.
    pub fn is_drained(&self) -> bool {
        !self.reader.buffer().contains(&b'\n')
    }
}

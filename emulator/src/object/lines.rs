//! Finds the source line of an instruction in `.debug_line`. A table that cannot be read gives none.

use gimli::{AttributeValue, ColumnType, DebugLine, DebugLineOffset, DebugLineStr, EndianSlice, LittleEndian};

/// A message needs no more of a file's name than this.
const LONGEST_NAME: usize = 4096;

/// The sections, with their relocations applied.
#[derive(Default)]
pub(crate) struct Lines {
    pub table: Vec<u8>,
    /// `.debug_line_str`
    pub names: Vec<u8>,
    /// What the loader has added to the table's addresses.
    pub base: u64,
}

impl Lines {
    /// Such as `kernel.c:13:12`.
    pub fn find(&self, address: u64) -> Option<String> {
        let (table, address, mut start) =
            (DebugLine::new(&self.table, LittleEndian), address.wrapping_sub(self.base), 0);
        while start < self.table.len() {
            let program = table.program(DebugLineOffset(start), 8, None, None).ok()?;
            start += usize::from(program.header().format().initial_length_size()) + program.header().unit_length();
            let (mut rows, mut last) = (program.rows(), None::<gimli::LineRow>);
            while let Some((header, &row)) = rows.next_row().ok()? {
                if let Some(last) = last.filter(|last| (last.address()..row.address()).contains(&address)) {
                    let (name, line) = (self.name(last.file(header)?.path_name())?, last.line()?);
                    return Some(match last.column() {
                        ColumnType::Column(column) => format!("{name}:{line}:{column}"),
                        ColumnType::LeftEdge => format!("{name}:{line}"),
                    });
                }
                last = (!row.end_sequence()).then_some(row);
            }
        }
        None
    }

    fn name(&self, value: AttributeValue<EndianSlice<'_, LittleEndian>>) -> Option<String> {
        let name = match value {
            AttributeValue::String(name) => name.slice(),
            AttributeValue::DebugLineStrRef(offset) => {
                DebugLineStr::new(&self.names, LittleEndian).get_str(offset).ok()?.slice()
            }
            _ => return None,
        };
        Some(String::from_utf8_lossy(&name[..name.len().min(LONGEST_NAME)]).replace(char::is_control, "?"))
    }
}

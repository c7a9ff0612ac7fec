//! The summary as LaTeX tables, to `\input` in a document that uses booktabs.

use std::io::{self, Write};

use crate::results::{Column, Group, legend};
use crate::terminal::printable;

/// The Latin letters that pdfLaTeX lacks in its default font encoding.
const UNAVAILABLE: &str = "«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ";

/// The small letters in the order of their codes. LaTeX has all but omicron.
const GREEK: &str = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi \
    omicron pi rho varsigma sigma tau upsilon varphi chi psi omega";

/// A `tabular` cannot break across pages, so a longer table becomes several.
const MOST_ROWS: usize = 40;
/// Shrinks a table that is wider than the text, if the document has graphicx.
const FIT: &str = r"\providecommand{\resizebox}[3]{#3}%
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}";

/// Floats would not do: LaTeX holds only a few dozen, and a benchmark may have more tables.
pub fn write(groups: &[Group], mut to: impl Write) -> io::Result<()> {
    writeln!(to, r"% Needs \usepackage{{booktabs}}. With graphicx, wide tables shrink to fit.")?;
    for group in groups {
        let table = group.cells();
        writeln!(
            to,
            "\n\\begin{{flushleft}}\n\\textbf{{{}}}\\par\\nopagebreak\\smallskip\\small",
            escape(&table.title)
        )?;
        for rows in table.rows.chunks(MOST_ROWS) {
            tabular(&mut to, &table.columns, rows)?;
        }
        for sentence in super::sentences(group) {
            writeln!(to, r"{}\par", escape(sentence))?;
        }
        writeln!(to, r"\end{{flushleft}}")?;
    }
    writeln!(to, "\n{{\\small\\noindent {}\\par}}", escape(&legend(groups)))
}

fn tabular(to: &mut impl Write, columns: &[Column], rows: &[Vec<String>]) -> io::Result<()> {
    let alignment: String =
        columns.iter().map(|column| if column.is_figure { 'r' } else { 'l' }).collect();
    writeln!(to, "{FIT}{{%\n\\begin{{tabular}}{{{alignment}}}\n\\toprule")?;
    line(to, columns.iter().map(|column| &column.heading))?;
    writeln!(to, r"\midrule")?;
    rows.iter().try_for_each(|row| line(to, row.iter()))?;
    writeln!(to, "\\bottomrule\n\\end{{tabular}}}}\\par\\smallskip")
}

fn line<'a>(to: &mut impl Write, cells: impl Iterator<Item = &'a String>) -> io::Result<()> {
    let line = cells.map(|cell| escape(cell)).collect::<Vec<_>>().join(" & ");
    // The command before it would take these as its own arguments.
    let guard = if line.trim_start().starts_with(['[', '*']) { "{}" } else { "" };
    writeln!(to, r"{guard}{line} \\")
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        let is_ligature = escaped.chars().last().is_some_and(|last| {
            matches!((last, character), ('-', '-') | ('\'', '\'') | (',', ','))
        });
        if is_ligature {
            escaped.push_str("{}");
        }
        match (character, command(character)) {
            (_, Some(command)) => escaped.push_str(command),
            ('α'..='ω', _) if character != 'ο' => {
                let name = GREEK.split(' ').nth(character as usize - 'α' as usize);
                escaped.push_str(&format!(r"$\{}$", name.unwrap_or_default()));
            }
            ('&' | '%' | '$' | '#' | '_' | '{' | '}', _) => escaped.extend(['\\', character]),
            (..='ſ' | '–' | '—' | '‘' | '’' | '“' | '”' | '†' | '…', _)
                if !UNAVAILABLE.contains(character) =>
            {
                escaped.push(character);
            }
            // Only the engines that read Unicode have \Umathchar. pdfLaTeX would stop here.
            _ => escaped.push_str(&format!(
                r"{{\ifdefined\Umathchar {character}\else[U+{:04X}]\fi}}",
                u32::from(character)
            )),
        }
    }
    escaped
}

fn command(character: char) -> Option<&'static str> {
    Some(match character {
        '\\' => r"\textbackslash{}",
        '~' => r"\textasciitilde{}",
        '^' => r"\textasciicircum{}",
        '`' => r"\textasciigrave{}",
        '<' => r"\textless{}",
        '>' => r"\textgreater{}",
        '|' => r"\textbar{}",
        '"' => r#"\texttt{\char34}"#,
        'µ' => r"$\mu$",
        '×' => r"$\times$",
        '±' => r"$\pm$",
        '−' => "$-$",
        '≈' => r"$\approx$",
        '≤' => r"$\le$",
        '≥' => r"$\ge$",
        '↓' => r"$\downarrow$",
        '↑' => r"$\uparrow$",
        '∞' => r"$\infty$",
        _ => return None,
    })
}

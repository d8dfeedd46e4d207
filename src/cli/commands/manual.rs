//! `tfnorm completions` and `tfnorm man`, both made from the arguments' own descriptions.

use std::io;

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::cli::args::Cli;

pub fn completions(shell: Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tfnorm", &mut script);
    script
}

/// One page, with a section for each subcommand: nothing installs pages of their own.
pub fn page() -> io::Result<Vec<u8>> {
    let program = Cli::command();
    let (main, mut page) = (Man::new(program.clone()), Vec::new());
    main.render_title(&mut page)?;
    main.render_name_section(&mut page)?;
    main.render_synopsis_section(&mut page)?;
    main.render_description_section(&mut page)?;
    main.render_options_section(&mut page)?;
    page.extend(section(|out| main.render_extra_section(out), ".SH NOTES")?);
    for command in program.get_subcommands() {
        let name = format!("tfnorm {}", command.get_name());
        let man = Man::new(command.clone().bin_name(&name).disable_help_flag(true));
        page.extend(section(
            |out| man.render_synopsis_section(out),
            &format!(".SH {}", name.to_uppercase()),
        )?);
        page.extend(section(|out| man.render_description_section(out), ".PP")?);
        page.extend(section(|out| man.render_options_section(out), ".PP")?);
        page.extend(section(|out| man.render_extra_section(out), ".PP")?);
    }
    Ok(page)
}

/// What `render` writes, with `heading` for its own.
fn section(render: impl Fn(&mut dyn io::Write) -> io::Result<()>, heading: &str) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    render(&mut text)?;
    let text = String::from_utf8_lossy(&text);
    let lines = text.lines().map(|line| if line.starts_with(".SH ") { heading } else { line });
    Ok(lines.flat_map(|line| [line, "\n"]).collect::<String>().into_bytes())
}

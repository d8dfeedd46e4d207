//! The `source` of a module call, reduced to one address for all its spellings.

use super::version::Releases;

/// The public registries serve `owner/name/provider` from the GitHub repository `owner/terraform-provider-name`.
const PUBLIC_REGISTRIES: &[&str] = &["registry.terraform.io", "registry.opentofu.org"];

/// A module that is not in the repository, and the releases of it that a call allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleSource {
    /// `host/path`, and `//folder` for a submodule.
    pub(super) address: String,
    pub(super) releases: Releases,
}

impl ModuleSource {
    /// Reads the `source` and `version` of a call, or the `source` of a Terragrunt unit.
    /// `None` for a local path and for a version constraint that is not valid.
    pub fn parse(source: &str, version: Option<&str>) -> Option<Self> {
        let (location, query) = source.trim().split_once('?').unwrap_or((source.trim(), ""));
        // Terraform also takes the folder after the query: `repository.git?ref=v1.2.0//modules/role`.
        let (query, late_folder) = query.split_once("//").unwrap_or((query, ""));
        let parameter = |name| query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let releases = match (version.or_else(|| parameter("version")), parameter("ref")) {
            (Some(constraint), _) if !constraint.trim().is_empty() => Releases::parse(constraint)?,
            (_, Some(reference)) => Releases::of_git_reference(reference),
            _ => Releases::ANY,
        };
        Some(Self { address: address(location, late_folder)?, releases })
    }
}

fn address(location: &str, late_folder: &str) -> Option<String> {
    if location.starts_with(['.', '/', '\\']) {
        return None;
    }
    let location = location.split_once("::").map_or(location, |(_getter, rest)| rest);
    let (scheme, rest) = location.split_once("://").unwrap_or(("", location));
    let (package, folder) = rest.split_once("//").unwrap_or((rest, late_folder));
    let package = package.trim_matches('/');
    let package = package.strip_suffix(".git").unwrap_or(package);
    let mut parts: Vec<_> = package.split('/').collect();
    if scheme.is_empty()
        && let Some((host, owner)) = parts[0].split_once(':').filter(|(host, _)| host.contains('@'))
    {
        // `git@github.com:owner/repository`
        parts.splice(..1, [host, owner]);
    }
    let host = parts[0].rsplit('@').next()?.to_ascii_lowercase();
    let is_registry = matches!(scheme, "" | "tfr");
    let (package, inner) = match parts[..] {
        [_, owner, repository, ref inner @ ..] if host.trim_end_matches(":22") == "github.com" => {
            (format!("github.com/{owner}/{}", repository.trim_end_matches(".git")), inner)
        }
        [owner, name, provider] if is_registry && !owner.contains(['.', ':', '@']) => {
            (format!("github.com/{owner}/terraform-{provider}-{name}"), &[][..])
        }
        [_, owner, name, provider] if is_registry && PUBLIC_REGISTRIES.contains(&&*host) => {
            (format!("github.com/{owner}/terraform-{provider}-{name}"), &[][..])
        }
        [_, ref path @ ..] if !path.is_empty() && (!scheme.is_empty() || host.contains('.')) => {
            (format!("{host}/{}", path.join("/")), &[][..])
        }
        _ => return None,
    };
    let folders = inner.iter().copied().chain(folder.split('/')).filter(|name| !matches!(*name, "" | "."));
    let (package, folder) = (package.to_ascii_lowercase(), folders.collect::<Vec<_>>().join("/"));
    Some(if folder.is_empty() { package } else { format!("{package}//{folder}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(source: &str) -> ModuleSource {
        ModuleSource::parse(source, None).unwrap_or_else(|| panic!("not read: {source}"))
    }

    #[test]
    fn every_spelling_of_one_release_is_the_same() {
        let expected = ModuleSource::parse("acme/iam/aws//modules/role", Some("1.2.3")).unwrap();
        assert_eq!(expected.address, "github.com/acme/terraform-aws-iam//modules/role");
        for source in [
            "tfr:///acme/iam/aws//modules/role?version=1.2.3",
            "tfr://registry.terraform.io/acme/iam/aws//modules/role?version=v1.2.3",
            "tfr://registry.opentofu.org/Acme/iam/aws//modules/role/?version=1.2.3",
            "github.com/acme/terraform-aws-iam//modules/role?ref=v1.2.3",
            "github.com/acme/terraform-aws-iam/modules/role?ref=v1.2.3",
            "github.com/acme/terraform-aws-iam.git?ref=v1.2.3//modules/role",
            "git::https://github.com/acme/terraform-aws-iam.git//modules/role?depth=1&ref=v1.2.3",
            "git::https://user:token@GitHub.com/acme/terraform-aws-iam//./modules/role?ref=tags/1.2.3",
            "git::ssh://git@github.com/acme/terraform-aws-iam.git//modules/role?ref=refs/tags/v1.2.3",
            "git::ssh://git@github.com:22/acme/terraform-aws-iam.git//modules/role?ref=1.2.3",
            "git::git@github.com:acme/terraform-aws-iam.git//modules/role?ref=v1.2.3",
            "git@github.com:acme/terraform-aws-iam//modules/role?ref=v1.2.3",
        ] {
            assert_eq!(parsed(source), expected, "{source}");
        }
        assert_eq!(parsed("registry.terraform.io/acme/iam/aws"), parsed("acme/iam/aws"));
        assert_eq!(parsed("git::https://github.com/acme/terraform-aws-iam.git//"), parsed("acme/iam/aws"));
        assert_eq!(parsed("git@example.com:a/b.git//c"), parsed("git::https://example.com/a/b//c"));
    }

    #[test]
    fn a_fork_a_mirror_or_another_folder_is_another_module() {
        for source in [
            "other/iam/aws",
            "acme/iam/google",
            "acme/iam/aws//wrappers",
            "example.com/acme/iam/aws",
            "example.com/iam/aws",
            "git::https://example.com/acme/terraform-aws-iam.git",
            "git::https://github.com.example.com/acme/terraform-aws-iam.git",
            "git::https://github.com/acme/terraform-aws-iam-fork.git",
        ] {
            assert_ne!(parsed(source).address, parsed("acme/iam/aws").address, "{source}");
        }
    }

    #[test]
    fn a_path_or_a_bad_constraint_is_no_source() {
        for source in ["./acme/iam/aws", "../iam", "/acme/iam/aws", "modules/iam", "iam", "", "git::", "://"]
        {
            assert_eq!(ModuleSource::parse(source, None), None, "{source}");
        }
        assert_eq!(ModuleSource::parse("acme/iam/aws", Some("latest")), None);
    }
}

//! Alias scopes and access groups.

use bcforge_ir::Md;

use crate::facts::Facts;
use crate::problem::Check;

/// A scope is `!{identity, domain, description?}`, and a domain `!{identity, description?}`.
pub fn check_scopes(facts: &Facts<'_>, scopes: &[Md]) -> Check {
    // Something is told from others by a name, or by referring to itself.
    let is_identified = |node: Md, identity: Md| identity == node || identity.as_string().is_some();
    let is_description =
        |rest: &[Md]| matches!(rest, []) || matches!(rest, [text] if text.as_string().is_some());
    for (index, &scope) in scopes.iter().enumerate() {
        let domain = match facts.operands_of(scope) {
            Some([identity, domain, rest @ ..])
                if is_identified(scope, *identity) && is_description(rest) =>
            {
                *domain
            }
            _ => fail!(
                MetadataScope,
                "scope {index} of the list must be a node of itself or a name, then a domain, then perhaps a string"
            ),
        };
        let parts = facts.operands_of(domain).and_then(<[Md]>::split_first);
        let fits =
            parts.is_some_and(|(&identity, rest)| is_identified(domain, identity) && is_description(rest));
        ensure!(
            fits,
            MetadataScope,
            "the domain of scope {index} must be a node of itself or a name, then perhaps a string"
        );
    }
    Ok(())
}

pub fn check_access_groups(facts: &Facts<'_>, attached: Md) -> Check {
    let is_group = |md: Md| {
        md.as_node()
            .map(|id| facts.ctx.metadata.node(id))
            .is_some_and(|node| node.distinct && node.refs.is_empty())
    };
    let fits = is_group(attached)
        || facts.operands_of(attached).is_some_and(|list| list.iter().all(|&md| is_group(md)));
    ensure!(fits, MetadataScope, "`!llvm.access.group` must be `distinct !{{}}`, or a list of such nodes");
    Ok(())
}

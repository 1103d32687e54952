//! Aliases and ifuncs.

use bcforge_ir::{ConstId, Constant, GlobalId, GlobalKind, Linkage};
use hashbrown::{HashMap, HashSet};

use crate::Place;
use crate::constants::stripped_global;
use crate::facts::Facts;
use crate::problem::{Check, Faults};

pub fn check(facts: &Facts<'_>, faults: &mut Faults) {
    let mut targets = HashMap::new();
    for id in facts.module.globals.ids() {
        let outcome = match facts.module.globals[id].kind {
            GlobalKind::Alias(aliasee) => {
                let named = targets.entry(id).or_insert_with(|| globals_in(facts, aliasee));
                check_alias(facts, id, aliasee, named)
            }
            GlobalKind::IFunc(resolver) => check_ifunc(facts, id, resolver),
            _ => continue,
        };
        faults.add_at(Place::global(id), outcome);
    }
    let endless = endless_aliases(&targets);
    for id in facts.module.globals.aliases() {
        faults.add_at(Place::global(id), check_ends(endless.contains(&id)));
    }
}

/// The globals that an expression mentions.
fn globals_in(facts: &Facts<'_>, expression: ConstId) -> Vec<GlobalId> {
    let constants = &facts.ctx.constants;
    let (mut stack, mut seen, mut found) = (vec![expression], HashSet::new(), Vec::new());
    while let Some(id) = stack.pop() {
        found.extend(constants.as_global(id));
        stack.extend(constants[id].operands().iter().filter(|&&operand| seen.insert(operand)));
    }
    found
}

fn check_alias(facts: &Facts<'_>, id: GlobalId, aliasee: ConstId, named: &[GlobalId]) -> Check {
    use Constant::*;
    let (globals, constants) = (&facts.module.globals, &facts.ctx.constants);
    let (own, found) = (constants.ty(globals[id].address()), constants.ty(aliasee));
    ensure!(
        own == found,
        Alias,
        "the alias is a {}, but its aliasee is a {}",
        facts.ty(own),
        facts.ty(found)
    );
    let is_expression = matches!(constants[aliasee], Global(_) | Cast(..) | Gep(_) | ExtractElement(_));
    ensure!(is_expression, Alias, "an aliasee must be a global or a constant expression");
    let is_copy = |id: GlobalId| globals[id].linkage == Linkage::AvailableExternally;
    ensure!(
        !is_copy(id) || constants.as_global(aliasee).is_some_and(is_copy),
        Alias,
        "an `available_externally` alias must name an `available_externally` global directly"
    );
    for &target in named {
        ensure!(
            is_copy(id) || !facts.is_declaration_for_linker(target),
            Alias,
            "the alias leads to {}, which is not defined in this module",
            facts.name(target)
        );
        let is_alias = matches!(globals[target].kind, GlobalKind::Alias(_));
        ensure!(
            !is_alias || !facts.is_interposable(target),
            Alias,
            "the alias leads to the alias {}, which the linker may replace",
            facts.name(target)
        );
    }
    Ok(())
}

/// The aliases that lead into a cycle: those that are left once all that end are peeled away.
fn endless_aliases(targets: &HashMap<GlobalId, Vec<GlobalId>>) -> HashSet<GlobalId> {
    let mut users = HashMap::<GlobalId, Vec<GlobalId>>::new();
    let mut open = HashMap::new();
    for (&alias, named) in targets {
        for &target in named.iter().filter(|&target| targets.contains_key(target)) {
            users.entry(target).or_default().push(alias);
            *open.entry(alias).or_insert(0usize) += 1;
        }
    }
    let mut ended: Vec<GlobalId> =
        targets.keys().copied().filter(|alias| !open.contains_key(alias)).collect();
    while let Some(alias) = ended.pop() {
        for user in users.remove(&alias).unwrap_or_default() {
            let count = open.entry(user).or_default();
            *count -= 1;
            ended.extend((*count == 0).then_some(user));
        }
    }
    open.into_iter().filter(|&(_, count)| count > 0).map(|(alias, _)| alias).collect()
}

fn check_ends(is_endless: bool) -> Check {
    ensure!(!is_endless, Alias, "the alias leads into a cycle of aliases");
    Ok(())
}

/// The global that a pointer stands for, through casts and aliases. `None` in a cycle.
pub fn resolve(facts: &Facts<'_>, pointer: ConstId) -> Option<GlobalId> {
    let mut seen = HashSet::new();
    let mut global = stripped_global(facts, pointer)?;
    while let GlobalKind::Alias(aliasee) = facts.module.globals[global].kind {
        global = stripped_global(facts, aliasee).filter(|&next| seen.insert(next))?;
    }
    Some(global)
}

fn check_ifunc(facts: &Facts<'_>, id: GlobalId, resolver: ConstId) -> Check {
    let (globals, constants) = (&facts.module.globals, &facts.ctx.constants);
    let Some(function) = resolve(facts, resolver).filter(|&target| facts.function(target).is_some()) else {
        fail!(IFunc, "the resolver must be a function");
    };
    let name = facts.name(function);
    ensure!(
        !facts.is_declaration_for_linker(function),
        IFunc,
        "the resolver {name} is not defined in this module"
    );
    let result = facts.types.as_function(globals[function].ty).map(|signature| signature.result);
    ensure!(
        result.is_some_and(|ty| facts.types.address_space(ty).is_some()),
        IFunc,
        "the resolver {name} must return a pointer"
    );
    ensure!(
        constants.ty(resolver) == constants.ty(globals[id].address()),
        IFunc,
        "the resolver {name} is in another address space than the ifunc"
    );
    Ok(())
}

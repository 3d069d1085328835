//! The table of rules.

use serde::Serialize;

use super::Severity;

/// A kind of finding.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Rule {
    /// Its name in reports and settings.
    pub name: &'static str,
    /// Its severity by default.
    pub severity: Severity,
    /// Whether it is reported by default.
    pub is_default: bool,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// A model that breaks it.
    pub example: &'static str,
    /// What to do about it.
    pub advice: &'static str,
}

/// Not a rule: selecting it turns on every rule, those that are off by default too.
pub static TEXTBOOK: Rule = Rule {
    name: "textbook",
    severity: Severity::Note,
    is_default: false,
    summary: "",
    example: "",
    advice: "",
};

impl Rule {
    /// As [`Self::named`], and also takes `textbook`, which stands for every rule.
    pub fn selected(name: &str) -> Result<&'static Self, String> {
        if name == TEXTBOOK.name { Ok(&TEXTBOOK) } else { Self::named(name) }
    }

    /// The rule with a name, or a message that there is none.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        RULES
            .iter()
            .copied()
            .find(|rule| rule.name == name)
            .ok_or_else(|| format!("there is no rule `{name}`; `uclaont rule` lists them"))
    }
}

macro_rules! rules {
    ($($constant:ident $name:literal $severity:ident $is_default:literal { $summary:literal $example:literal $advice:literal })*) => {
        $(pub static $constant: Rule = Rule {
            name: $name,
            severity: Severity::$severity,
            is_default: $is_default,
            summary: $summary,
            example: $example,
            advice: $advice,
        };)*

        /// Every rule.
        pub static RULES: &[&Rule] = &[$(&$constant),*];
    };
}

rules! {
    CRITICAL_CYCLE "critical-cycle" Error true {
        "Multiplicities around a cycle ask for more objects of a class than there are."
        "Each Paper has 3 referees and at most 2 authors, and each Researcher reviews one Paper and writes one."
        "Lower a lower bound, or raise an upper bound, anywhere on the cycle."
    }
    COUNTING_CONFLICT "counting-conflict" Error true {
        "Populations that are added up, over subclasses, alternatives or owners, cannot match."
        "Each Team has one Captain and one Keeper, which are disjoint kinds of Player, yet there is one Player for each Team."
        "Loosen one of the bounds, or let the subclasses overlap."
    }
    SEVERAL_OWNERS "several-owners" Error true {
        "A part must have two owners, but composition allows it one."
        "An Address is a part of exactly one Customer, and also of exactly one Supplier."
        "Make the owners' ends `0..1`, or draw an `{xor}` across the compositions."
    }
    CONTRADICTION "contradiction" Error true {
        "No single object of a class can meet all that is asked of it."
        "An Amphibian is both a Car and a Boat, which are disjoint."
        "Drop or loosen one of the constraints that the finding lists."
    }
    ENDLESS_OWNERSHIP "endless-ownership" Error true {
        "Every object of some classes needs an owner among them, so none can be the root."
        "Each Folder is a part of exactly one Folder."
        "Make one owner's end `0..1`."
    }
    ENDLESS_DEPENDENCY "endless-dependency" Error true {
        "A chain of «Create», «Instantiate» or «Derive» dependencies never ends."
        "An Order creates an Invoice, which creates a RepeatOrder, which is an Order."
        "Remove a dependency or a generalization, or move the dependency to a subclass."
    }
    INHERITANCE_CYCLE "inheritance-cycle" Error true {
        "A classifier is its own ancestor."
        "A specialises B, and B specialises A."
        "Remove or reverse one of the generalizations."
    }
    DEAD_ASSOCIATION "dead-association" Warning true {
        "An association between live classes can never have a link."
        "A Wheel is a part of exactly one Car, so it is never a part of a Trailer."
        "Loosen what rules it out, or remove it."
    }
    DEAD_ALTERNATIVE "dead-alternative" Warning true {
        "An alternative of an `{xor}` can never be taken."
        "An Account belongs to a Person or to a Company, but there are as many personal Accounts as Accounts."
        "Loosen what rules it out, or remove it from the `{xor}`."
    }
    UNUSED_RANGE "unused-range" Warning true {
        "A multiplicity allows a range, but every instance has the same count."
        "A Desk has `1..*` Chairs that it shares with no other, yet Desks and Chairs are also paired one to one."
        "Draw the count that holds, or loosen what forces it."
    }
    EQUAL_SUBCLASS "equal-subclass" Warning true {
        "Counting forces every object of a class into one of its subclasses."
        "Each Employee has a Manager, who is an Employee and manages at most one."
        "Merge the two classes, or loosen what forces it."
    }
    INVERTED_BOUNDS "inverted-bounds" Warning true {
        "A lower bound is above its upper bound."
        "`5..2`, or a lower bound of 2 in a tool whose upper bound defaults to 1."
        "Correct the bounds."
    }
    UNREADABLE_BOUND "unreadable-bound" Warning true {
        "A bound is neither a number nor `*`. It is left out, and a pass that could depend on it is undecided."
        "`1..max`"
        "Write a number."
    }
    UNRESOLVED_REFERENCE "unresolved-reference" Warning true {
        "A reference leads to a missing file or id. What depends on it is left out."
        "An attribute's type is in `Common.uml`, which is not beside the model."
        "Put the file where the model expects it, or say where it is with `--map`."
    }
    NOT_UNDERSTOOD "not-understood" Warning true {
        "A statement, an element or an attribute was not understood. It could hide a fault, so a pass is undecided."
        "`Crew \"1\" -?- \"3\" Seat`, or a class body that is never closed."
        "Correct it. If it has no bearing on the model, suppress this finding or put it in the baseline."
    }
    UNCHECKED_CONSTRAINT "unchecked-constraint" Note true {
        "A formal constraint takes no part in the verdict. It could hide a fault, so a pass is undecided."
        "The invariant `self.age >= 18`, which does more than count links."
        "Accept the gap with `--allow-undecided`, or for this constraint alone with a suppression or the baseline."
    }
    UNCHECKED_BEHAVIOUR "unchecked-behaviour" Note true {
        "A part of an activity or a system is left out or approximated. It could hide a fault, so a pass is undecided."
        "Code that names a port but is not understood, or a flow that interrupts other work."
        "Rewrite it in the forms that are checked, or accept the gap with `--allow-undecided`, a suppression or the baseline."
    }
    UNUSABLE_XOR "unusable-xor" Warning true {
        "An `{xor}` cannot be understood. It is not checked, and its associations lose their lower bounds."
        "An `{xor}` that is attached to one association."
        "Attach it to two or more associations that share a class."
    }
    UNTYPED_END "untyped-end" Warning true {
        "An end of an association is missing or has no type, so the association takes no part."
        "An association whose class was deleted."
        "Give the end a type, or delete the association."
    }
    DUPLICATE_NAME "duplicate-name" Warning true {
        "Two classifiers in one package, or two attributes of one class, have the same name."
        "Two classes called Order in the package Sales."
        "Rename one, or merge them."
    }
    SHARED_PART "shared-part" Warning true {
        "The owner's end of a composition allows many owners, but a part can have only one."
        "A composition with `0..*` at the diamond."
        "Make that end `0..1` or `1`, move the diamond, or use a shared aggregation."
    }
    WIDENING_REDEFINITION "widening-redefinition" Warning true {
        "A redefinition allows a count or a type that the redefined property does not."
        "`wheels [2..6]` redefines `wheels [4]`."
        "Narrow the redefinition, or widen the original."
    }
    NONCONFORMING_SUBSET "nonconforming-subset" Warning true {
        "A property subsets one of an unrelated type or class, or one with a lower upper bound."
        "`chairs : Chair` subsets `members : Person`."
        "Correct the type or the bound, or remove the `subsets`."
    }
    SPECIALISED_LEAF "specialised-leaf" Warning true {
        "A classifier that is marked as a leaf has a subclass."
        "Savings specialises Account `{leaf}`."
        "Remove the mark or the generalization."
    }
    EXTENSION_POINT "extension-point" Note true {
        "An abstract class has no subclass, so it is taken to be implemented elsewhere."
        "An abstract class Plugin that nothing specialises."
        "Nothing, if that is meant."
    }
    PACKAGE_CYCLE "package-cycle" Note true {
        "Dependencies between packages form a cycle."
        "Billing depends on Sales, and Sales on Billing."
        "Move what both need into a package of its own."
    }
    STUCK_JOIN "stuck-join" Error true {
        "A join can wait for a token which never comes. Where a final node ends the run regardless, it is a warning."
        "The two branches of a decision end in one join."
        "Close a decision with a merge, and a fork with a join."
    }
    TOKEN_COLLISION "token-collision" Error true {
        "A flow of an activity can get a second token before the first has left. On an object flow, it is a warning."
        "The two branches of a fork end in one merge."
        "Close a fork with a join, and a decision with a merge."
    }
    ENDLESS_LOOP "endless-loop" Error true {
        "A run of an activity can enter a loop from which it never ends."
        "Both branches of a decision lead back to it."
        "Give the loop a way out."
    }
    ENDLESS_ACTIVITY "endless-activity" Warning true {
        "An activity without a final node runs for ever."
        "Two actions that follow each other in a circle."
        "Nothing, if that is meant. Otherwise add a way to a final node."
    }
    IMPLICIT_GATEWAY "implicit-gateway" Warning true {
        "An activity is sound only if several flows at an action are read as alternatives."
        "A loop leads straight back into an action, which in UML then waits for both flows."
        "Add the merge or the decision."
    }
    UNREACHABLE_NODE "unreachable-node" Warning true {
        "No flow leads from the start of an activity to a node."
        "An action that was left beside the diagram."
        "Connect it, or remove it."
    }
    UNDRAWN_ELEMENTS "undrawn-elements" Note true {
        "The file keeps parts of behaviours that no diagram shows. They are set aside."
        "A flow that was deleted from a StarUML diagram, but not from the model."
        "Delete them from the model."
    }
    INITIAL_FLOW "initial-flow" Warning false {
        "An initial node does not lead to exactly one action."
        "An initial node with two flows."
        "Start with one action."
    }
    INITIAL_COUNT "initial-count" Warning true {
        "An activity has no initial node, or several."
        "Two initial nodes, which both start at once."
        "Use one initial node, and a fork if work starts in parallel."
    }
    FLOW_AFTER_FINAL "flow-after-final" Warning true {
        "A flow leaves a final node, and is never taken."
        "A flow that was drawn the wrong way round."
        "Reverse it, or remove it."
    }
    DEAD_END_ACTION "dead-end-action" Warning true {
        "No flow leads on from an action."
        "A branch that stops at its last action."
        "Lead it to a final node."
    }
    DECISION_DEGREE "decision-degree" Warning false {
        "A decision does not have one way in and several out."
        "A decision that is also used as a merge."
        "Draw a merge before it."
    }
    MERGE_DEGREE "merge-degree" Warning false {
        "A merge does not have several ways in and one out."
        "A merge that is used as a decision."
        "Use a decision."
    }
    FORK_DEGREE "fork-degree" Warning false {
        "A fork does not have one way in and several out."
        "A fork that is used as a join."
        "Use a join."
    }
    JOIN_DEGREE "join-degree" Warning false {
        "A join does not have several ways in and one out."
        "A join with two flows out."
        "Draw a fork after it."
    }
    UNPAIRED_FORK "unpaired-fork" Warning false {
        "An activity has more forks than joins, or fewer."
        "Two forks that end in one join."
        "Give each fork a join of its own."
    }
    MISSING_GUARD "missing-guard" Warning true {
        "A branch of a decision has neither a guard nor a name."
        "One branch says `yes`, and the other nothing."
        "Say when it is taken, or write `else`."
    }
    UNBALANCED_JOINS "unbalanced-joins" Warning false {
        "The joins of an activity take in more threads than its forks start, or fewer."
        "A fork of three branches, of which two are joined."
        "Join every branch."
    }
    LOOSE_NODE "loose-node" Warning true {
        "No flow leads on from a control node."
        "A merge that nothing follows."
        "Lead it to a final node, or remove it."
    }
    UNMERGED_DECISION "unmerged-decision" Warning false {
        "A decision after a fork is not merged within its parallel branch."
        "One branch of the decision jumps into the other thread."
        "Merge the branches before the join."
    }
    SIMILAR_ACTIONS "similar-actions" Note false {
        "Two actions have the same name, but for case, spacing and punctuation."
        "`Send invoice` and `sendInvoice`."
        "Rename one, or use one action."
    }
    DUPLICATE_GUARD "duplicate-guard" Warning true {
        "Two branches of a decision have the same guard."
        "Both say `yes`."
        "Correct one."
    }
    PARTITION_NAME "partition-name" Note true {
        "A partition has no name, or that of another."
        "Two partitions called Sales."
        "Name each for who does its work."
    }
    UNFINISHED_THREAD "unfinished-thread" Warning true {
        "An activity has no final node."
        "A chain of actions that just stops."
        "Add a final node."
    }
    PARTITION_CROSSINGS "partition-crossings" Note false {
        "More than half the flows of an activity cross between partitions."
        "Two parties that take turns at every step."
        "Group the work differently."
    }
    UNEVEN_PARTITIONS "uneven-partitions" Note false {
        "One partition has more than four times as many nodes as another."
        "Ten actions for the clerk, and one for the customer."
        "Split the large one, or fold in the small one."
    }
    WIDE_FORK "wide-fork" Note false {
        "A fork starts more than seven branches at once."
        "Ten checks in parallel."
        "Group some of them, or run them in turn."
    }
    DEADLOCK "deadlock" Error true {
        "Some machines wait in states that have a way out, and can never step again, whatever the others do."
        "Each philosopher holds one fork, and waits for the other."
        "Follow the run, and break the wait: by an order of requests, a timeout or a missing message."
    }
    UNHANDLED_EVENT "unhandled-event" Error true {
        "A machine can get an event that it neither takes nor defers."
        "A reply arrives after the client has given up waiting."
        "Add a transition for it, or defer it."
    }
    QUEUE_OVERFLOW "queue-overflow" Error true {
        "A send can meet a full queue, even if the environment waits for the system to come to rest."
        "Two machines answer each message with two."
        "Make the sender wait, or raise `--queue-size` if the real queue is longer."
    }
    BAD_REPLY "bad-reply" Error true {
        "A machine can reply to a synchronous call that nobody waits for."
        "A server replies twice."
        "Reply once to each call."
    }
    NO_INITIAL_STATE "no-initial-state" Error true {
        "A machine has no initial transition. For a region inside a state, it is a warning."
        "Only states and transitions were drawn."
        "Add an initial pseudostate, and a transition from it."
    }
    DEAD_END "dead-end" Warning true {
        "A system can stop in states that have no way out and are not final."
        "A state Failed that nothing leaves."
        "Make it a final state, or give it a way out."
    }
    LIVELOCK "livelock" Warning true {
        "A system can go on with steps of its own for ever, and never wait for its environment again."
        "Two machines answer each other without end."
        "Nothing, if that is meant. Otherwise give the exchange an end."
    }
    UNVISITED "unvisited" Warning true {
        "No run enters a state, or takes a transition."
        "A guard that asks for a count which is never reached."
        "Correct what should lead there, or remove it."
    }
    NO_WAY_IN "no-way-in" Warning true {
        "No transition leads into a state."
        "A state that was left beside the diagram."
        "Connect it, or remove it."
    }
    NO_WAY_OUT "no-way-out" Warning true {
        "No transition leads out of a state that is not final."
        "A state Failed that nothing leaves."
        "Make it a final state, or give it a way out."
    }
    COMPETING_TRANSITIONS "competing-transitions" Warning true {
        "Two transitions of one state take the same event, and their guards do not tell them apart."
        "Two transitions on `stop`, of which one has no guard."
        "Give each a guard, or write `else` on one."
    }
    STUCK_CHOICE "stuck-choice" Warning true {
        "A choice or a junction may have no branch to take."
        "The guards are `x < 0` and `x > 0`."
        "Add an `else` branch."
    }
    MISPLACED_TRIGGER "misplaced-trigger" Warning true {
        "A transition out of a pseudostate has a trigger, or an initial one has a guard. It is ignored."
        "A trigger on the initial transition."
        "Put a state before it."
    }
    UNCONNECTED_PORT "unconnected-port" Warning true {
        "No connector leads from a port of a part. What is sent to it is lost, and what it takes may come at any time."
        "A connector that was forgotten."
        "Connect it, or remove it."
    }
    MACHINE_SKETCH "machine-sketch" Note true {
        "A machine has no trigger, so any of its transitions may be taken at any time."
        "States joined by unlabelled arrows."
        "Label the transitions `event [guard] / effect`."
    }
}

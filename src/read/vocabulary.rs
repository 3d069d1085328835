//! What the tools call things: every spelling of a metaclass or a feature that we read.

use super::inert::is_inert_metaclass;

/// The last word of `uml:Class`, `xmi.id` or `Foundation.Core.Class`.
pub fn local(name: &str) -> &str {
    name.bytes().rposition(|byte| byte == b':' || byte == b'.').map_or(name, |at| &name[at + 1..])
}

/// A metaclass, or a record that a tool keeps beside the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Package,
    Class,
    AssociationClass,
    Interface,
    Component,
    /// A table in one of the entity-relationship diagrams of Umbrello.
    Entity,
    DataType,
    Primitive,
    Enumeration,
    Literal,
    Property,
    /// An end as UML 1 has it: the composition mark sits on the whole.
    AssociationEnd,
    /// An Ecore reference, which has an opposite where UML has an association.
    Reference,
    Association,
    /// StarUML's n-ary association: a node, with a binary association to each end.
    Diamond,
    Generalization,
    Realization,
    GeneralizationSet,
    Dependency,
    Abstraction,
    Usage,
    Constraint,
    Comment,
    Multiplicity,
    Stereotype,
    /// A stereotype that points back at the element which has it.
    Application,
    TaggedValue,
    Annotation,
    /// A tie between a class and an association.
    ClassLink,
    /// What Enterprise Architect's extension adds to an element.
    Record,
    /// What Enterprise Architect's extension says of a relationship.
    Connector,
    /// Enterprise Architect's stand-in for an element that was not exported.
    Stub,
    Port,
    Activity,
    Action,
    AcceptAction,
    /// An action that changes a variable or a feature.
    WriteAction,
    /// A node with an activity inside it.
    Structured,
    /// A loop or a conditional node.
    Clauses,
    InitialNode,
    FinalNode,
    FlowFinalNode,
    DecisionNode,
    MergeNode,
    ForkNode,
    JoinNode,
    ObjectNode,
    DataStore,
    ParameterNode,
    Partition,
    ControlFlow,
    ObjectFlow,
    Interrupt,
    StateMachine,
    Region,
    State,
    FinalState,
    Pseudostate,
    /// Stands for an entry or exit point of a submachine.
    PointReference,
    Transition,
    TimeEvent,
    ChangeEvent,
    AnyEvent,
    /// A connector between parts.
    Wire,
    /// A literal, which is false or 0 if it has no value.
    Boolean,
    Integer,
    Operation,
    /// Ecore's, which stands for its bound.
    TypeParameter,
    /// Enterprise Architect's stand-in for a connector at the end of another line.
    Proxy,
    /// A model in a notation that says nothing about classes.
    OtherNotation,
    /// A metaclass that is neither read nor known to be harmless. [`Feature::Key`] has its name.
    Unknown,
    Other,
}

impl Kind {
    /// The kind of an element that states its metaclass, which may have a namespace prefix.
    pub fn of_metaclass(qualified_name: &str) -> Self {
        let name = local(qualified_name).trim();
        match (Self::named(name), name) {
            (
                Self::Other,
                "Kind"
                | "SubKind"
                | "Role"
                | "Phase"
                | "Category"
                | "RoleMixin"
                | "Mixin"
                | "Collective"
                | "Quantity"
                | "Relator"
                | "Mode"
                | "PerceivableQuality"
                | "NonPerceivableQuality"
                | "NominalQuality",
            ) if qualified_name.contains("OntoUML") => Self::Class,
            (
                Self::Other,
                "Mediation"
                | "Characterization"
                | "MaterialAssociation"
                | "FormalAssociation"
                | "Derivation"
                | "Structuration"
                | "componentOf"
                | "memberOf"
                | "subCollectionOf"
                | "subQuantityOf",
            ) => Self::Association,
            (Self::Other, _) if !is_inert_metaclass(name) => Self::Unknown,
            (kind, _) => kind,
        }
    }

    /// Whether another element with the same id takes precedence.
    pub fn is_placeholder(self) -> bool {
        matches!(self, Self::Other | Self::Unknown | Self::Operation)
    }

    /// Whether an unknown feature on such an element could change the verdict.
    pub fn is_structural(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Class
                | AssociationClass
                | Interface
                | Property
                | AssociationEnd
                | Reference
                | Association
                | Generalization
                | GeneralizationSet
        )
    }

    /// Takes a metaclass without its namespace prefix.
    pub fn named(name: &str) -> Self {
        match name {
            "Class" | "EClass" => Self::Class,
            "Property" | "Attribute" | "EAttribute" => Self::Property,
            "Association" => Self::Association,
            "Generalization" => Self::Generalization,
            "Package" | "Model" | "Profile" | "Subsystem" | "EPackage" | "Project" => Self::Package,
            "AssociationClass" => Self::AssociationClass,
            "Interface" => Self::Interface,
            "Component" => Self::Component,
            "Entity" => Self::Entity,
            "DataType" => Self::DataType,
            "PrimitiveType" | "Primitive" | "EDataType" => Self::Primitive,
            "Enumeration" | "EEnum" => Self::Enumeration,
            "EnumerationLiteral" | "EEnumLiteral" => Self::Literal,
            "AssociationEnd" => Self::AssociationEnd,
            "NaryAssociationNode" => Self::Diamond,
            "EReference" => Self::Reference,
            "InterfaceRealization" | "Realization" => Self::Realization,
            "GeneralizationSet" => Self::GeneralizationSet,
            "Dependency" => Self::Dependency,
            "Abstraction" => Self::Abstraction,
            "Usage" => Self::Usage,
            "Constraint" | "Constraintx" => Self::Constraint,
            "Operation" | "EOperation" => Self::Operation,
            "ETypeParameter" => Self::TypeParameter,
            "Comment" => Self::Comment,
            "Multiplicity" => Self::Multiplicity,
            "Stereotype" => Self::Stereotype,
            "TaggedValue" | "EStringToStringMapEntry" => Self::TaggedValue,
            "EAnnotation" => Self::Annotation,
            "AssociationClassLink" => Self::ClassLink,
            "Activity" | "ActivityGraph" | "ActivityModel" => Self::Activity,
            "StateMachine" | "ProtocolStateMachine" => Self::StateMachine,
            "Port" => Self::Port,
            "ControlFlow" => Self::ControlFlow,
            "ObjectFlow" => Self::ObjectFlow,
            "ActivityInterrupt" | "InterruptFlow" | "ExceptionHandler" => Self::Interrupt,
            "AcceptEventAction" | "AcceptCallAction" => Self::AcceptAction,
            "StructuredActivityNode" | "ExpansionRegion" => Self::Structured,
            "LoopNode" | "ConditionalNode" | "SequenceNode" => Self::Clauses,
            "InitialNode" => Self::InitialNode,
            "ActivityFinalNode" | "FinalNode" => Self::FinalNode,
            "FlowFinalNode" => Self::FlowFinalNode,
            "DecisionNode" => Self::DecisionNode,
            "MergeNode" => Self::MergeNode,
            "ForkNode" => Self::ForkNode,
            "JoinNode" => Self::JoinNode,
            "ObjectNode" | "CentralBufferNode" => Self::ObjectNode,
            "DataStoreNode" => Self::DataStore,
            "ActivityParameterNode" => Self::ParameterNode,
            "ActivityPartition" => Self::Partition,
            "Region" => Self::Region,
            "State" => Self::State,
            "FinalState" => Self::FinalState,
            "Pseudostate" => Self::Pseudostate,
            "ConnectionPointReference" => Self::PointReference,
            "Transition" | "ProtocolTransition" => Self::Transition,
            "TimeEvent" => Self::TimeEvent,
            "ChangeEvent" => Self::ChangeEvent,
            "AnyReceiveEvent" => Self::AnyEvent,
            "Connector" => Self::Wire,
            "LiteralBoolean" => Self::Boolean,
            "LiteralInteger" => Self::Integer,
            _ if name.ends_with("Action")
                && ["Add", "Remove", "Clear"].iter().any(|verb| name.starts_with(verb)) =>
            {
                Self::WriteAction
            }
            _ if name.ends_with("Action") && name.starts_with(char::is_uppercase) => Self::Action,
            _ => Self::Other,
        }
    }

    /// The metaclass of an element that states none, from the feature that holds it.
    pub fn implied_by(feature: &str) -> Self {
        match feature {
            "ownedAttribute" | "ownedEnd" | "navigableOwnedEnd" => Self::Property,
            "ownedPort" => Self::Port,
            "ownedOperation" | "eOperations" => Self::Operation,
            "eTypeParameters" => Self::TypeParameter,
            "region" => Self::Region,
            "transition" => Self::Transition,
            "connectionPoint" => Self::Pseudostate,
            "ownedConnector" => Self::Wire,
            "generalization" => Self::Generalization,
            "interfaceRealization" => Self::Realization,
            "ownedLiteral" | "eLiterals" => Self::Literal,
            "ownedRule" => Self::Constraint,
            "ownedComment" => Self::Comment,
            "eAnnotations" => Self::Annotation,
            "details" => Self::TaggedValue,
            "eSubpackages" | "nestedPackage" => Self::Package,
            _ => Self::Other,
        }
    }
}

/// Something that a file says about an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    Name,
    Body,
    Documentation,
    Value,
    Key,
    Lower,
    Upper,
    /// A text such as `0..*`, or UML 1's element that holds the ranges.
    Multiplicity,
    Aggregation,
    Containment,
    IsAbstract,
    IsInterface,
    IsLeaf,
    /// It may have subclasses that the file does not hold.
    IsOpen,
    IsUnique,
    IsUnion,
    IsStatic,
    IsCovering,
    IsDisjoint,
    Qualifier,
    Stereotype,
    /// The metaclass that one of Enterprise Architect's records stands for.
    RecordType,
    RelatedLinks,
    Type,
    Association,
    AssociationClass,
    MemberEnd,
    OwnedEnd,
    Opposite,
    Subsets,
    Redefines,
    /// The specific end of a generalization, or the client of a dependency.
    Source,
    /// The general end of a generalization, or the supplier of a dependency.
    Target,
    Superclass,
    Generalization,
    GeneralizationSet,
    /// The elements that a constraint, a comment, a stereotype or a record is about.
    Subject,
    /// A part of a package that is stored in another file.
    Content,
    /// The `kind` of a pseudostate, a transition, or StarUML's actions and events.
    Variant,
    Guard,
    Trigger,
    Deferred,
    Entry,
    Exit,
    DoActivity,
    /// The weight of a flow, the specification of a join, or the invariant of a state.
    Restriction,
    Effect,
    /// The event of a trigger, the signal or operation of an event, or the behaviour of a call or a state.
    Referent,
    /// A trigger's ports, or what the end of a connector is attached to.
    Port,
    Part,
    /// The nodes of a partition or a loop.
    Member,
    Partition,
    DecisionInput,
    Interrupts,
    Default,
    /// The state machine that a class's objects run.
    Life,
    /// The elements that a diagram shows.
    Shown,
    /// The XML namespace of an Ecore package.
    Uri,
    /// The language of a constraint's body.
    Language,
    IsDerived,
    /// The constraints that are an operation's precondition, postcondition or body.
    Condition,
    /// The qualified name of the class that an invariant is about.
    Context,
    /// An invariant's other name for `self`.
    Variable,
    /// The name of the feature that holds an element without an id, for EMF's positional references.
    Container,
}

// A node has one bit of a `u64` for each feature, and this is the last.
const _: () = assert!((Feature::Container as u32) < u64::BITS);

// A node has one bit for each feature.
const _: () = assert!((Feature::Container as u32) < u64::BITS);

/// How the text of a feature is read.
#[derive(PartialEq, Eq)]
pub enum Syntax {
    Text,
    Id,
    /// Ids with spaces between them.
    Ids,
}

impl Feature {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "name" => Self::Name,
            "type" | "participant" | "eType" | "eClassifier" | "eTypeParameter" | "reference" => {
                Self::Type
            }
            "value" | "dataValue" | "symbol" => Self::Value,
            "association" | "associationSide" => Self::Association,
            "memberEnd" => Self::MemberEnd,
            "ownedEnd" | "navigableOwnedEnd" | "connection" | "end1" | "end2" => Self::OwnedEnd,
            "body" | "specification" => Self::Body,
            "documentation" | "description" | "comment" => Self::Documentation,
            "tag" | "key" => Self::Key,
            "lower" | "lowerValue" | "lowerBound" => Self::Lower,
            "upper" | "upperValue" | "upperBound" => Self::Upper,
            "multiplicity" => Self::Multiplicity,
            "aggregation" => Self::Aggregation,
            "isComposite" | "containment" => Self::Containment,
            "isAbstract" | "abstract" => Self::IsAbstract,
            "interface" => Self::IsInterface,
            "isLeaf" | "isFinalSpecialization" => Self::IsLeaf,
            "isUnique" | "unique" => Self::IsUnique,
            "isDerivedUnion" => Self::IsUnion,
            "isStatic" | "ownerScope" => Self::IsStatic,
            "isCovering" => Self::IsCovering,
            "isDisjoint" => Self::IsDisjoint,
            "qualifier" | "qualifiers" => Self::Qualifier,
            "stereotype" => Self::Stereotype,
            "ea_type" => Self::RecordType,
            "relatedlinks" => Self::RelatedLinks,
            "associationclass" | "classSide" => Self::AssociationClass,
            "eOpposite" | "opposite" => Self::Opposite,
            "subsettedProperty" => Self::Subsets,
            "redefinedProperty" => Self::Redefines,
            "specific" | "child" | "subtype" | "client" | "source" => Self::Source,
            "general" | "parent" | "supertype" | "supplier" | "contract" | "target"
            | "handlerBody" => Self::Target,
            "superClass" | "eSuperTypes" => Self::Superclass,
            "generalization" => Self::Generalization,
            "generalizationSet" => Self::GeneralizationSet,
            "constrainedElement" | "constrainedElements" | "annotatedElement" => Self::Subject,
            "extendedElement" | "modelElement" | "from" | "to" => Self::Subject,
            "packagedElement" | "nestedPackage" | "eSubpackages" => Self::Content,
            "kind" => Self::Variant,
            "nsURI" => Self::Uri,
            "language" => Self::Language,
            "isDerived" | "derived" => Self::IsDerived,
            "precondition" | "postcondition" | "bodyCondition" => Self::Condition,
            "guard" => Self::Guard,
            "weight" | "joinSpec" | "stateInvariant" => Self::Restriction,
            "trigger" | "triggers" => Self::Trigger,
            "deferrableTrigger" | "deferrableTriggers" => Self::Deferred,
            "entry" | "entryActivities" => Self::Entry,
            "exit" | "exitActivities" => Self::Exit,
            "doActivity" | "doActivities" => Self::DoActivity,
            "effect" | "effects" => Self::Effect,
            "event" | "signal" | "operation" | "behavior" | "subactivity" | "submachine" => {
                Self::Referent
            }
            "port" | "role" => Self::Port,
            "partWithPort" => Self::Part,
            "node" | "containedNode" | "setupPart" | "bodyPart" | "test" | "executableNode" => {
                Self::Member
            }
            "inPartition" => Self::Partition,
            "decisionInputFlow" => Self::DecisionInput,
            "interrupts" => Self::Interrupts,
            "defaultValue" => Self::Default,
            "classifierBehavior" => Self::Life,
            _ => return None,
        })
    }

    pub fn syntax(self) -> Syntax {
        use Feature::*;
        match self {
            Type | Association | AssociationClass | Opposite | Stereotype | Guard | Effect
            | Referent | Part | DecisionInput | Life | Restriction => Syntax::Id,
            Trigger | Deferred | Entry | Exit | DoActivity | Port | Member | Partition
            | Interrupts | Condition => Syntax::Ids,
            MemberEnd | OwnedEnd | Subsets | Redefines | Source | Target | Superclass
            | Generalization | GeneralizationSet | Subject | Content => Syntax::Ids,
            _ => Syntax::Text,
        }
    }

    /// Whether an element that is written inside this feature is one of its values.
    pub fn holds_elements(self) -> bool {
        use Feature::*;
        matches!(self, OwnedEnd | Qualifier | Multiplicity | Stereotype | Type)
            || matches!(
                self,
                Guard
                    | Trigger
                    | Deferred
                    | Entry
                    | Exit
                    | DoActivity
                    | Effect
                    | Referent
                    | Default
                    | Restriction
            )
    }
}

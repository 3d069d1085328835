//! The metaclasses and features that are known to have no bearing on any verdict.

/// Whether elements of a metaclass of UML 2.5, UML 1.4, Ecore or a tool constrain no class or flow.
pub fn is_inert_metaclass(name: &str) -> bool {
    const SUFFIXES: [&str; 20] = [
        "Diagram",
        "View",
        "Shape",
        "Label",
        "Style",
        "Event",
        "Specification",
        "Instance",
        "Import",
        "Parameter",
        "Signature",
        "Pin",
        "Expression",
        "Interval",
        "Observation",
        "Link",
        "LinkEnd",
        "Role",
        "Binding",
        "Substitution",
    ];
    let is_listed = matches!(
        name,
        // Classifiers whose instances are not the objects of a class model.
        "Actor" | "UseCase" | "Subject" | "UseCaseSubject" | "Signal" | "Exception" | "Artifact" | "Node" | "Device"
            | "ExecutionEnvironment" | "Collaboration" | "InformationItem" | "MetaClass" | "Metaclass"
            | "ProgrammingLanguageDataType" | "ClassifierInState" | "Interaction" | "OpaqueBehavior" | "FunctionBehavior"
            // Their relationships, and those of packages and profiles.
            | "Include" | "Extend" | "ExtensionPoint" | "Extension" | "ExtensionEnd" | "CommunicationPath" | "Deployment"
            | "Manifestation" | "ComponentRealization" | "CollaborationUse" | "InformationFlow" | "Flow" | "Permission"
            | "PackageMerge" | "ProfileApplication" | "ProtocolConformance" | "ElementResidence" | "ElementOwnership"
            // Details of classifiers.
            | "Method" | "Reception" | "ParameterSet" | "TagDefinition" | "Tag" | "Hyperlink" | "Image" | "ConnectorEnd"
            | "MultiplicityRange" | "EntityAttribute" | "EGenericType" | "Variable"
            // Examples and values.
            | "Object" | "Slot" | "Stimulus" | "DataValue" | "InstanceValue" | "Duration" | "Message" | "Lifeline" | "Gate"
            | "InteractionInstanceSet" | "CollaborationInstanceSet" | "InteractionOperand" | "InteractionConstraint"
            | "TimeConstraint" | "DurationConstraint" | "IntervalConstraint" | "UMLEdge" | "Note" | "Text"
            // Parts of behaviours that are read through their owners.
            | "Trigger" | "Guard" | "Clause" | "InterruptibleActivityRegion" | "ExpansionNode" | "Procedure"
            // Visual Paradigm's drawing aids.
            | "anchor" | "gate" | "collaborationOccurrence" | "activitySwimlane2"
    );
    is_listed || name.starts_with("Literal") || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// Whether a feature that UML 2.5 or Ecore gives to classifiers, properties or their relationships
/// constrains no object.
pub fn is_inert_feature(name: &str) -> bool {
    matches!(
        name,
        // Presentation, documentation and identity.
        "visibility" | "qualifiedName" | "nameExpression" | "ownedComment" | "eAnnotations" | "id" | "uuid" | "xmlns"
            | "label" | "URI" | "nsPrefix"
            // The other side of something that is read.
            | "owner" | "namespace" | "package" | "class" | "datatype" | "owningAssociation" | "associationEnd"
            | "clientDependency" | "supplierDependency" | "endType" | "powertype" | "powertypeExtent" | "useCase"
            | "redefinitionContext" | "implementingClassifier" | "attribute" | "feature" | "member" | "extension"
            // Order, change and implementation.
            | "isOrdered" | "ordered" | "isReadOnly" | "changeable" | "isID" | "iD" | "isActive" | "isSubstitutable"
            | "isNavigable" | "isBehavior" | "isConjugated" | "isService" | "isIndirectlyInstantiated" | "volatile"
            | "transient" | "unsettable" | "resolveProxies" | "serializable" | "instanceClassName" | "instanceTypeName"
            | "default" | "defaultValueLiteral" | "eKeys" | "protocol" | "provided" | "required"
            // Members that are read as elements, if at all.
            | "ownedAttribute" | "ownedPort" | "ownedOperation" | "ownedReception" | "ownedBehavior" | "ownedConnector"
            | "ownedRule" | "ownedLiteral" | "ownedMember" | "ownedUseCase" | "ownedTrigger" | "nestedClassifier"
            | "interfaceRealization" | "realization" | "substitution" | "collaborationUse" | "representation"
            | "elementImport" | "packageImport" | "deployment" | "eOperations" | "eStructuralFeatures"
            | "eTypeParameters" | "eLiterals"
            // Templates, and redefinitions other than those of properties.
            | "templateParameter" | "owningTemplateParameter" | "templateBinding" | "ownedTemplateSignature"
            | "redefinedClassifier" | "redefinedInterface" | "redefinedPort"
    )
}

/// The feature with a bearing on verdicts of which `name` is a likely misspelling.
pub fn find_misspelled_feature(name: &str) -> Option<&'static str> {
    const FEATURES: [&str; 20] = [
        "lowerValue",
        "upperValue",
        "lowerBound",
        "upperBound",
        "multiplicity",
        "aggregation",
        "containment",
        "isComposite",
        "isAbstract",
        "abstract",
        "isDisjoint",
        "isCovering",
        "isUnique",
        "general",
        "generalization",
        "eSuperTypes",
        "eOpposite",
        "memberEnd",
        "subsettedProperty",
        "redefinedProperty",
    ];
    // Tools have plurals of their own, for lists of references.
    let is_close = |known: &&str| {
        name.strip_suffix('s') != Some(known) && strsim::osa_distance(name, known) == 1
    };
    FEATURES.into_iter().find(is_close)
}

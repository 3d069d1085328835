//! Enterprise Architect's project file.

mod support;

use rusqlite::Connection;
use support::{dead, dead_despite_gaps, json, shown};
use uclaont::{DiagramFormat, Model, ReadError, ReadOptions};

const PROJECT: &str = "
CREATE TABLE t_package (Package_ID, Parent_ID, Name, Notes, ea_guid);
CREATE TABLE t_object (Object_ID, Object_Type, Name, ea_guid, Package_ID, NType, Note, ParentID, Stereotype,
    Abstract, IsLeaf, PDATA1, PDATA4, Classifier_guid);
CREATE TABLE t_attribute (Pos, ID, Object_ID, Name, Notes, Stereotype, IsStatic, AllowDuplicates, Derived,
    LowerBound, UpperBound, Classifier, Type, ea_guid);
CREATE TABLE t_connector (Connector_ID, Connector_Type, Name, Notes, Stereotype, Start_Object_ID, End_Object_ID,
    PDATA1, ea_guid, SourceCard, SourceRole, SourceIsAggregate, SourceQualifier, SourceStyle, SourceTS,
    SourceConstraint, DestCard, DestRole, DestIsAggregate, DestQualifier, DestStyle, DestTS, DestConstraint);
CREATE TABLE t_xref (Name, Type, Behavior, Description, Client);
CREATE TABLE t_objectconstraint (Object_ID, [Constraint], ConstraintType, Notes);
CREATE TABLE t_connectorconstraint (ConnectorID, [Constraint], ConstraintType, Notes);
CREATE TABLE t_roleconstraint (ConnectorID, [Constraint], ConstraintType, Notes);
CREATE TABLE t_attributeconstraints (ID, [Constraint], Type, Notes);
INSERT INTO t_package VALUES (1, 0, 'Model', NULL, '{P}');
INSERT INTO t_object (Object_ID, Object_Type, Name, ea_guid, Package_ID)
    VALUES (1, 'Class', 'Crate', '{C}', 1), (2, 'Class', 'Box', '{B}', 1);
INSERT INTO t_attribute (ID, Object_ID, Name, Type, LowerBound, UpperBound, ea_guid)
    VALUES (1, 2, 'label', 'String', '0', '1', '{L}');
INSERT INTO t_connector (Connector_ID, Connector_Type, Name, ea_guid, Start_Object_ID, End_Object_ID,
    SourceCard, SourceRole, DestCard, DestIsAggregate) VALUES (1, 'Aggregation', 'holds', '{H}', 2, 1, '2', 'boxes', '1', 2);
";

fn read_project(changes: &str) -> Result<Model, ReadError> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("project.qea");
    let script = format!("PRAGMA synchronous = OFF; BEGIN; {PROJECT} {changes}; COMMIT");
    Connection::open(&path).unwrap().execute_batch(&script).unwrap();
    Model::read(path, &ReadOptions::default())
}

#[test]
fn rows_become_classes_attributes_and_ends() {
    let tree = shown(&read_project("").unwrap(), DiagramFormat::Text);
    for line in
        ["class Crate", "label : String [0..1]", "boxes : Box [2] {composite}", ": Crate [1]"]
    {
        assert!(tree.contains(line), "{tree}");
    }
}

#[test]
fn generalizations_and_constraints_take_part() {
    let generalization = "INSERT INTO t_connector (Connector_ID, Connector_Type, ea_guid, Start_Object_ID, End_Object_ID) \
        VALUES (2, 'Generalization', '{G}', 2, 1)";
    let invariant = "INSERT INTO t_objectconstraint VALUES (1, 'Empty', 'OCL', 'inv: self.boxes-&gt;isEmpty()')";
    assert_eq!(dead(&json(read_project("").unwrap())), "");
    for change in [generalization, invariant] {
        assert_eq!(dead(&json(read_project(change).unwrap())), "EAID_B EAID_C EAID_H");
    }
}

#[test]
fn what_is_not_read_is_named() {
    let unknown = "INSERT INTO t_object (Object_ID, Object_Type, ea_guid, Package_ID) VALUES (3, 'Novelty', '{N}', 1)";
    assert_eq!(dead_despite_gaps(&json(read_project(unknown).unwrap())), "");
    let error = read_project("DROP TABLE t_connector").unwrap_err();
    assert!(error.to_string().contains("no table `t_connector`"), "{error}");
}

//! Enterprise Architect's project file, an SQLite database, to a [`Document`].
//!
//! Elements get the ids that an XMI export gives them, so both read as the same model. A database has no
//! lines, so each row counts as one.

use std::io::Read;

use foldhash::HashMap;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, MAIN_DB};

use super::document::{Document, NodeId, Value};
use super::error::{Failure, MAX_XML_DEPTH, Problem};
use super::vocabulary::{Feature, Kind};
use crate::model::OmissionKind;

/// The columns of one row that are neither null nor empty, as text.
struct Row(HashMap<&'static str, String>);

impl Row {
    fn get(&self, column: &str) -> &str {
        self.0.get(column).map_or("", String::as_str)
    }
}

struct Reader<'a> {
    database: Connection,
    document: &'a mut Document,
    /// By `Package_ID`, `Object_ID`, `Connector_ID` and an attribute's `ID`.
    packages: HashMap<String, NodeId>,
    objects: HashMap<String, NodeId>,
    connectors: HashMap<String, NodeId>,
    attributes: HashMap<String, NodeId>,
    by_guid: HashMap<String, NodeId>,
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        Self::Malformed(format!("the project's database is damaged: {error}"))
    }
}

pub fn read(mut input: impl Read, document: &mut Document) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    input.read_to_end(&mut bytes)?;
    // A copy in memory cannot use the write-ahead log that these two bytes of the header may ask for.
    bytes.get_mut(18..20).into_iter().for_each(|versions| versions.fill(1));
    let mut database = Connection::open_in_memory()?;
    database.deserialize_read_exact(MAIN_DB, &bytes[..], bytes.len(), true)?;
    let (packages, objects, connectors, attributes, by_guid) = Default::default();
    let mut reader =
        Reader { database, document, packages, objects, connectors, attributes, by_guid };
    if !reader.has_table("t_object")? {
        return Err(Problem::NoModel(
            "it is a database, but not a project of Enterprise Architect".into(),
        )
        .into());
    }
    reader.document.is_binary = true;
    reader.document.clues.push("Enterprise Architect".into());
    reader.read_packages()?;
    let objects = reader.read_objects()?;
    reader.read_attributes()?;
    reader.read_connectors()?;
    reader.read_cross_references()?;
    reader.read_constraints()?;
    reader.link_objects(&objects);
    Ok(())
}

/// `EAID_1B48_…` for `{1B48-…}`.
fn format_id(prefix: &str, guid: &str) -> String {
    format!("{prefix}_{}", guid.trim_matches(['{', '}']).replace('-', "_"))
}

/// The values of a key in a list such as `Name=a;GUID=b;`.
fn find_settings<'a>(list: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    list.split(';').filter_map(move |setting| setting.strip_prefix(key)?.strip_prefix('='))
}

fn classify_object(row: &Row) -> Kind {
    match (row.get("Object_Type"), row.get("NType")) {
        ("Class", "17") => Kind::AssociationClass,
        ("Association", _) => Kind::Diamond,
        ("Note", _) => Kind::Comment,
        ("ProxyConnector", _) => Kind::Proxy,
        // Their flows are not read, so they are listed as not checked.
        ("Activity" | "StateMachine", _) => Kind::OtherNotation,
        (
            "Package"
            | "Action"
            | "ActionPin"
            | "ActivityParameter"
            | "ActivityPartition"
            | "ActivityRegion"
            | "Boundary"
            | "CentralBufferNode"
            | "Change"
            | "CollaborationOccurrence"
            | "ConditionalNode"
            | "Decision"
            | "DiagramFrame"
            | "Entity"
            | "EntryPoint"
            | "Event"
            | "ExceptionHandler"
            | "ExitPoint"
            | "ExpansionRegion"
            | "Feature"
            | "GUIElement"
            | "InteractionFragment"
            | "InteractionOccurrence"
            | "InteractionState"
            | "Issue"
            | "LoopNode"
            | "MergeNode"
            | "MessageEndpoint"
            | "ObjectNode"
            | "Part"
            | "Port"
            | "ProvidedInterface"
            | "Region"
            | "Report"
            | "RequiredInterface"
            | "Requirement"
            | "Risk"
            | "Screen"
            | "Sequence"
            | "State"
            | "StateNode"
            | "Synchronization"
            | "Task"
            | "Test"
            | "TimeLine"
            | "User"
            | "Defect",
            _,
        ) => Kind::Other,
        (name, _) => Kind::of_metaclass(name),
    }
}

impl Reader<'_> {
    /// A view could run for ever, so only tables are read.
    fn has_table(&self, name: &str) -> Result<bool, Failure> {
        let query = "SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?";
        Ok(self.database.prepare(query)?.exists([name])?)
    }

    /// `columns` has spaces between the names.
    fn select(&self, table: &str, columns: &'static str) -> Result<Vec<Row>, Failure> {
        if !self.has_table(table)? {
            return Err(Problem::Malformed(format!("the project has no table `{table}`")).into());
        }
        let query =
            format!("SELECT [{}] FROM {table} ORDER BY rowid", columns.replace(' ', "], ["));
        let to_row = |row: &rusqlite::Row| {
            let cells = columns.split(' ').enumerate().filter_map(|(index, column)| {
                match row.get_ref(index).ok()? {
                    ValueRef::Integer(number) => Some((column, number.to_string())),
                    ValueRef::Text(text) => Some((column, String::from_utf8_lossy(text).into())),
                    _ => None,
                }
            });
            Ok(Row(cells.collect()))
        };
        Ok(self.database.prepare(&query)?.query_map([], to_row)?.collect::<Result<_, _>>()?)
    }

    fn add_node(&mut self, kind: Kind, parent: Option<NodeId>, name: &str) -> NodeId {
        let offset = self.document.nodes().len() as u32;
        self.document.lines.scan(offset, b"\n");
        let node = self.document.add_node(kind, parent, offset);
        self.document.state(node, Feature::Name, name);
        node
    }

    /// Adds what the rows of all tables have.
    fn add_element(
        &mut self,
        kind: Kind,
        parent: Option<NodeId>,
        row: &Row,
        id_prefix: &str,
    ) -> NodeId {
        let node = self.add_node(kind, parent, row.get("Name"));
        self.document.identify(node, &format_id(id_prefix, row.get("ea_guid")));
        self.document.state(
            node,
            Feature::Documentation,
            [row.get("Notes"), row.get("Note")].concat().trim(),
        );
        if !row.get("Stereotype").is_empty() {
            self.document.add_text(node, Feature::Stereotype, row.get("Stereotype"));
        }
        self.by_guid.entry(row.get("ea_guid").into()).or_insert(node);
        node
    }

    /// A package may have been moved into a later one, and the linker needs the outer ones first.
    fn read_packages(&mut self) -> Result<(), Failure> {
        let rows = self.select("t_package", "Package_ID Parent_ID Name Notes ea_guid")?;
        for row in sort_by_depth(rows, "Package_ID", "Parent_ID")? {
            let node = self.add_element(
                Kind::Package,
                self.packages.get(row.get("Parent_ID")).copied(),
                &row,
                "EAPK",
            );
            self.packages.insert(row.get("Package_ID").into(), node);
        }
        Ok(())
    }

    fn read_objects(&mut self) -> Result<Vec<Row>, Failure> {
        const COLUMNS: &str = "Object_ID Object_Type NType Name Note Package_ID ParentID Stereotype Abstract IsLeaf PDATA1 PDATA4 Classifier_guid ea_guid";
        let rows = sort_by_depth(self.select("t_object", COLUMNS)?, "Object_ID", "ParentID")?;
        for row in &rows {
            let package = self
                .packages
                .get(row.get("PDATA1"))
                .filter(|_| row.get("Object_Type") == "Package");
            let node = match package {
                Some(&package) => package,
                None => {
                    let parent = self
                        .objects
                        .get(row.get("ParentID"))
                        .or(self.packages.get(row.get("Package_ID")));
                    self.add_element(classify_object(row), parent.copied(), row, "EAID")
                }
            };
            self.document.set_flag(node, Feature::IsAbstract, row.get("Abstract") == "1");
            self.document.set_flag(node, Feature::IsLeaf, row.get("IsLeaf") == "1");
            self.objects.insert(row.get("Object_ID").into(), node);
        }
        Ok(rows)
    }

    fn read_attributes(&mut self) -> Result<(), Failure> {
        const COLUMNS: &str = "Pos ID Object_ID Name Notes Stereotype IsStatic AllowDuplicates Derived LowerBound UpperBound Classifier Type ea_guid";
        let mut rows = self.select("t_attribute", COLUMNS)?;
        rows.sort_by_key(|row| row.get("Pos").parse::<i64>().unwrap_or(0));
        for row in rows {
            let node = self.add_element(
                Kind::Property,
                self.objects.get(row.get("Object_ID")).copied(),
                &row,
                "EAID",
            );
            for (feature, column) in
                [(Feature::Lower, "LowerBound"), (Feature::Upper, "UpperBound")]
            {
                if !row.get(column).is_empty() {
                    self.document.state(node, feature, row.get(column));
                }
            }
            self.document.set_flag(node, Feature::IsStatic, row.get("IsStatic") == "1");
            self.document.set_flag(node, Feature::IsUnique, row.get("AllowDuplicates") != "1");
            self.document.set_flag(node, Feature::IsDerived, row.get("Derived") == "1");
            match self.objects.get(row.get("Classifier")) {
                Some(&class) => self.document.add(node, Feature::Type, Value::Node(class)),
                None => self.document.add_text(node, Feature::Type, row.get("Type")),
            }
            self.attributes.insert(row.get("ID").into(), node);
        }
        Ok(())
    }

    fn read_connectors(&mut self) -> Result<(), Failure> {
        const COLUMNS: &str = "Connector_ID Connector_Type Name Notes Stereotype Start_Object_ID End_Object_ID PDATA1 ea_guid \
            SourceCard SourceRole SourceIsAggregate SourceQualifier SourceStyle SourceTS SourceConstraint \
            DestCard DestRole DestIsAggregate DestQualifier DestStyle DestTS DestConstraint";
        for row in self.select("t_connector", COLUMNS)? {
            let ends = ["Start_Object_ID", "End_Object_ID"]
                .map(|column| self.objects.get(row.get(column)).copied());
            let [Some(source), Some(target)] = ends else { continue };
            let kind = match row.get("Connector_Type") {
                "Association" | "Aggregation" | "Composition" => Kind::Association,
                "Generalization" => Kind::Generalization,
                "Realisation" | "Realization" => Kind::Realization,
                "Dependency" | "Abstraction" => Kind::Dependency,
                "Usage" => Kind::Usage,
                "NoteLink" => {
                    for (note, subject) in [(source, target), (target, source)] {
                        if matches!(self.document[note].kind, Kind::Comment | Kind::Constraint) {
                            self.document.add(note, Feature::Subject, Value::Node(subject));
                        }
                    }
                    continue;
                }
                _ => continue,
            };
            let mut packages =
                std::iter::successors(Some(source), |&inner| self.document[inner].parent);
            let package = packages.find(|&outer| self.document[outer].kind == Kind::Package);
            let node = self.add_element(kind, package, &row, "EAID");
            self.connectors.insert(row.get("Connector_ID").into(), node);
            if kind == Kind::Association {
                self.add_end(node, &row, ["Dest", "Source", "dst"], target);
                self.add_end(node, &row, ["Source", "Dest", "src"], source);
                let class = self
                    .objects
                    .get(row.get("PDATA1"))
                    .filter(|&&class| self.document[class].kind == Kind::AssociationClass);
                class.inspect(|&&class| {
                    self.document.add(node, Feature::AssociationClass, Value::Node(class))
                });
            } else {
                self.document.add(node, Feature::Source, Value::Node(source));
                self.document.add(node, Feature::Target, Value::Node(target));
            }
        }
        Ok(())
    }

    /// `side` and `opposite` start the names of the two ends' columns. The diamond and the qualifier are
    /// stored at the end where they are drawn.
    fn add_end(
        &mut self,
        association: NodeId,
        row: &Row,
        [side, opposite, id_infix]: [&str; 3],
        class: NodeId,
    ) {
        let get = |side: &str, column: &str| row.get(&format!("{side}{column}"));
        let has_style = |key| find_settings(get(side, "Style"), key).any(|value| value == "1");
        let end = self.add_node(Kind::Property, Some(association), get(side, "Role"));
        let id = format_id("EAID", row.get("ea_guid"));
        let document = &mut *self.document;
        document.identify(
            end,
            &format!("EAID_{id_infix}{}", id.get("EAID_00".len()..).unwrap_or_default()),
        );
        document.add(association, Feature::OwnedEnd, Value::Node(end));
        document.add(end, Feature::Type, Value::Node(class));
        document.state(end, Feature::Multiplicity, get(side, "Card"));
        document.set_flag(end, Feature::Containment, get(opposite, "IsAggregate") == "2");
        document.set_flag(end, Feature::IsUnique, !has_style("AllowDuplicates"));
        document.set_flag(end, Feature::IsUnion, has_style("Union"));
        document.set_flag(end, Feature::IsStatic, get(side, "TS") == "classifier");
        if !get(opposite, "Qualifier").is_empty() {
            document.set_flag(end, Feature::Qualifier, true);
        }
        if !get(side, "Constraint").is_empty() {
            self.add_constraint(association, get(side, "Constraint"), "", "");
        }
    }

    /// Further stereotypes, generalization sets, and the ends that an end subsets or redefines.
    fn read_cross_references(&mut self) -> Result<(), Failure> {
        let mut sets: HashMap<String, NodeId> = HashMap::default();
        for row in self.select("t_xref", "Name Type Behavior Description Client")? {
            let (Some(&client), description) =
                (self.by_guid.get(row.get("Client")), row.get("Description"))
            else {
                continue;
            };
            match (row.get("Name"), row.get("Behavior")) {
                ("Stereotypes", _) if !row.get("Type").contains("End") => {
                    find_settings(description, "Name")
                        .for_each(|name| self.document.add_text(client, Feature::Stereotype, name));
                }
                (_, "generalizationSet") => {
                    let get = |key| find_settings(description, key).next().unwrap_or_default();
                    let set = sets.get(get("GUID")).copied().unwrap_or_else(|| {
                        let set = self.add_node(
                            Kind::GeneralizationSet,
                            self.document[client].parent,
                            get("Name"),
                        );
                        self.document.identify(set, &format_id("EAID", get("GUID")));
                        self.document.set_flag(set, Feature::IsCovering, get("IsCovering") == "1");
                        self.document.set_flag(set, Feature::IsDisjoint, get("IsDisjoint") == "1");
                        set
                    });
                    sets.insert(get("GUID").into(), set);
                    self.document.add(set, Feature::Generalization, Value::Node(client));
                }
                (_, feature @ ("subsettedProperty" | "redefinedProperty"))
                    if !description.is_empty() =>
                {
                    let reason = format!(
                        "a `{feature}` in a project file is not read; export the package as XMI"
                    );
                    self.document.omit(
                        self.document[client].offset,
                        OmissionKind::Unknown,
                        feature,
                        reason,
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn read_constraints(&mut self) -> Result<(), Failure> {
        for (table, columns) in [
            ("t_objectconstraint", "Object_ID Constraint ConstraintType Notes"),
            ("t_connectorconstraint", "ConnectorID Constraint ConstraintType Notes"),
            ("t_roleconstraint", "ConnectorID Constraint ConstraintType Notes"),
            ("t_attributeconstraints", "ID Constraint Type Notes"),
        ] {
            for row in self.select(table, columns)? {
                let owner = self
                    .objects
                    .get(row.get("Object_ID"))
                    .or(self.connectors.get(row.get("ConnectorID")));
                let kind = [row.get("ConstraintType"), row.get("Type")].concat();
                if let Some(&owner) = owner.or(self.attributes.get(row.get("ID")))
                    && !matches!(&*kind, "Pre-condition" | "Post-condition")
                {
                    self.add_constraint(owner, row.get("Constraint"), row.get("Notes"), &kind);
                }
            }
        }
        Ok(())
    }

    /// Where there are no notes, the name is the text.
    fn add_constraint(&mut self, owner: NodeId, name: &str, notes: &str, kind: &str) {
        let node = self.add_node(Kind::Constraint, Some(owner), name);
        let body = if notes.trim().is_empty() { name } else { notes };
        self.document.state(node, Feature::Body, &html_escape::decode_html_entities(body));
        if kind == "OCL" {
            self.document.state(node, Feature::Language, kind);
        }
    }

    /// Ties notes and proxies to connectors, which have nodes by now.
    fn link_objects(&mut self, rows: &[Row]) {
        for row in rows {
            let node = self.objects[row.get("Object_ID")];
            match self.document[node].kind {
                Kind::Comment | Kind::Constraint => {
                    let ids = row
                        .get("PDATA4")
                        .split(';')
                        .filter_map(|link| Some(link.split_once('=')?.1));
                    for &connector in ids.filter_map(|id| self.connectors.get(id)) {
                        self.document.add(node, Feature::Subject, Value::Node(connector));
                    }
                }
                Kind::Proxy => {
                    let connector = self.by_guid.get(row.get("Classifier_guid"));
                    connector.inspect(|&&connector| {
                        self.document.add(node, Feature::Referent, Value::Node(connector))
                    });
                }
                _ => {}
            }
        }
    }
}

/// Puts each row after the one that its `parent_column` names.
fn sort_by_depth(
    mut rows: Vec<Row>,
    id_column: &str,
    parent_column: &str,
) -> Result<Vec<Row>, Problem> {
    let parents: HashMap<String, String> =
        rows.iter().map(|row| (row.get(id_column).into(), row.get(parent_column).into())).collect();
    let get_depth = |row: &Row| {
        std::iter::successors(Some(row.get(id_column)), |&id| Some(parents.get(id)?))
            .take(MAX_XML_DEPTH + 1)
            .count()
    };
    if rows.iter().any(|row| get_depth(row) > MAX_XML_DEPTH) {
        return Err(Problem::TooDeep(MAX_XML_DEPTH));
    }
    rows.sort_by_cached_key(get_depth);
    Ok(rows)
}

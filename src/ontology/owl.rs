//! Each axiom in OWL 2 DL. `docs/owl.md` has the mapping as a table.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use foldhash::HashMap;
use itertools::Itertools;

use super::turtle::{Node, Turtle};
use super::{
    Attribute, Axiom, Concept, Condition, Entity, Order, Relation, Role, Signature, Values,
};

/// Copied into each export, which is then self-contained.
const VOCABULARY: &str = include_str!("../../ontologies/uclaont.ttl");

/// The largest cardinality that the OWL API can read.
const MAX_CARDINALITY: u64 = i32::MAX as u64;
/// The most disjoint classes that are written pair by pair.
const MAX_PAIRED: usize = 8;

/// What something is called in the export.
#[derive(Default)]
pub struct Term<'a> {
    /// The end of its IRI, already escaped. It holds no `~`, which marks the names made here.
    pub local: String,
    pub label: Cow<'a, str>,
    pub comment: &'a str,
}

pub trait Names {
    fn concept(&self, concept: Concept) -> &Term<'_>;
    fn relation(&self, relation: Relation) -> &Term<'_>;
    /// The label for reaching the objects that stand in this role.
    fn end(&self, role: Role) -> String;
}

/// Writes an ontology whose entities' IRIs start with `namespace`. `dead` has a reason for each.
pub fn write_turtle(
    axioms: &[Axiom],
    names: &impl Names,
    namespace: &str,
    dead: &[(Entity, &str)],
    output: impl Write,
) -> io::Result<()> {
    let mut writer = Writer {
        turtle: Turtle::new(
            namespace,
            VOCABULARY.split_once("a owl:Ontology .\n").unwrap_or_default().1,
            output,
        )?,
        names,
        namespace,
        signatures: HashMap::default(),
        datatypes: HashMap::default(),
        families: BTreeMap::new(),
        most_specific: Vec::new(),
    };
    for axiom in axioms {
        match axiom {
            Axiom::Relates(signature) => {
                _ = writer.signatures.insert(signature.relation, signature)
            }
            Axiom::Datatype(concept, values) => _ = writer.datatypes.insert(*concept, values),
            _ => {}
        }
    }
    axioms.iter().try_for_each(|axiom| writer.axiom(axiom))?;
    writer.gathered()?;
    for &(entity, reason) in dead {
        let subject = match entity {
            Entity::Concept(concept) => writer.class(concept),
            Entity::Relation(relation) => writer.derived(relation, ""),
        };
        writer.turtle.say(&subject, "ucl:deadBecause", Node::text(reason))?;
    }
    writer.turtle.finish()
}

struct Writer<'a, N, W: Write> {
    turtle: Turtle<W>,
    names: &'a N,
    namespace: &'a str,
    signatures: HashMap<Relation, &'a Signature>,
    datatypes: HashMap<Concept, &'a Values>,
    /// The roles that lead to an owner, by family.
    families: BTreeMap<Relation, Vec<Role>>,
    most_specific: Vec<Node>,
}

impl<N: Names, W: Write> Writer<'_, N, W> {
    fn axiom(&mut self, axiom: &Axiom) -> io::Result<()> {
        match *axiom {
            Axiom::Class(concept) => {
                self.declare(self.names.concept(concept), "owl:Class").map(drop)
            }
            Axiom::Relates(ref signature) => self.relation(signature),
            Axiom::SubClass { sub, sup } => self.restrict(sub, self.class(sup)),
            Axiom::Disjoint(ref classes) => {
                let members = classes.iter().map(|&class| self.class(class)).collect();
                self.disjoint_classes(members)
            }
            Axiom::MostSpecific(concept, ref subs) => self.most_specific(concept, subs),
            Axiom::AtLeast(role, count) => {
                self.any_of(self.player(role), &[Condition::AtLeast(role, count)])
            }
            Axiom::AtMost(role, count) => {
                self.any_of(self.player(role), &[Condition::AtMost(role, count)])
            }
            Axiom::TupleAtLeast(role, count) => self.tuple_bound(role, "ucl:minPerTuple", count),
            Axiom::TupleAtMost(role, count) => self.tuple_bound(role, "ucl:maxPerTuple", count),
            Axiom::AnyOf(concept, ref conditions) => self.any_of(concept, conditions),
            Axiom::Exclusive(concept, ref roles) => {
                let player = |&role| {
                    Node::intersection([
                        self.class(concept),
                        self.condition(Condition::AtLeast(role, 1)),
                    ])
                };
                self.disjoint_classes(roles.iter().map(player).collect())
            }
            Axiom::DisjointRoles(ref roles) => {
                roles.iter().array_combinations().try_for_each(|[&first, &second]| {
                    self.turtle.say(
                        &self.property(first),
                        "owl:propertyDisjointWith",
                        self.property(second),
                    )
                })
            }
            Axiom::Owner { role, family } => {
                self.families.entry(family).or_default().push(role);
                Ok(())
            }
            Axiom::SubRole { narrow, wide } => {
                self.sub_property(&self.property(narrow), &self.property(wide))
            }
            Axiom::Redefines { narrow, wide } => self.redefinition(narrow, wide),
            Axiom::Depends { order, client, supplier } => self.dependency(order, client, supplier),
            Axiom::Datatype(concept, ref values) => self.datatype(concept, values),
            Axiom::HasValues(ref attribute) => {
                let Attribute { relation, owner, range, lower, upper } = **attribute;
                let property = self.attribute(relation, owner, range)?;
                self.note_large_bound(owner, relation, "upper", upper.limit().unwrap_or(0))?;
                let bounds =
                    [(true, Some(lower).filter(|&lower| lower > 0)), (false, upper.limit())];
                for (is_least, count) in bounds {
                    if let Some(count) = count.filter(|&count| count <= MAX_CARDINALITY) {
                        self.restrict(owner, property.cardinality(is_least, count, None))?;
                    }
                }
                Ok(())
            }
        }
    }

    fn class(&self, concept: Concept) -> Node {
        Node::own(self.namespace, &self.names.concept(concept).local, "")
    }

    fn player(&self, role: Role) -> Concept {
        self.signatures[&role.relation].ends[role.end as usize]
    }

    fn derived(&self, relation: Relation, suffix: &str) -> Node {
        Node::own(self.namespace, &self.names.relation(relation).local, suffix)
    }

    fn property(&self, role: Role) -> Node {
        self.derived(role.relation, if role.end == 0 { "" } else { "~inverse" })
    }

    /// From a reified link to the object at one end, and back.
    fn end_properties(&self, role: Role) -> [Node; 2] {
        ["end", "link"].map(|word| self.derived(role.relation, &format!("~{word}{}", role.end + 1)))
    }

    fn declare(&mut self, term: &Term, kind: &str) -> io::Result<Node> {
        let subject = Node::own(self.namespace, &term.local, "");
        self.introduce(&subject, kind, &term.label)?;
        if !term.comment.is_empty() {
            self.turtle.say(&subject, "rdfs:comment", Node::text(term.comment))?;
        }
        Ok(subject)
    }

    fn introduce(&mut self, subject: &Node, kind: &str, label: &str) -> io::Result<()> {
        self.turtle.say(subject, "a", kind)?;
        self.turtle.say(subject, "rdfs:label", Node::text(label))
    }

    fn between(&mut self, property: &Node, domain: &Node, range: &Node) -> io::Result<()> {
        self.turtle.say(property, "rdfs:domain", domain)?;
        self.turtle.say(property, "rdfs:range", range)
    }

    fn restrict(&mut self, concept: Concept, to: Node) -> io::Result<()> {
        self.turtle.say(&self.class(concept), "rdfs:subClassOf", &to)
    }

    fn sub_property(&mut self, narrow: &Node, wide: &Node) -> io::Result<()> {
        self.turtle.say(narrow, "rdfs:subPropertyOf", wide)
    }

    fn disjoint_classes(&mut self, members: Vec<Node>) -> io::Result<()> {
        // Not every library reads the n-ary form, but pairs grow with the square.
        if members.len() <= MAX_PAIRED {
            let mut pairs = members.iter().array_combinations();
            return pairs.try_for_each(|[first, second]| {
                self.turtle.say(first, "owl:disjointWith", second)
            });
        }
        self.turtle.state(&Node::collection("owl:AllDisjointClasses", "owl:members", members))
    }

    /// The objects in no subclass get a class of their own, which reasoners take best.
    fn most_specific(&mut self, concept: Concept, subs: &[Concept]) -> io::Result<()> {
        let mut direct = self.class(concept);
        if !subs.is_empty() {
            let term = self.names.concept(concept);
            direct = Node::own(self.namespace, &term.local, "~direct");
            self.introduce(&direct, "owl:Class", &format!("{}, in no subclass", term.label))?;
            let ways = subs.iter().map(|&sub| self.class(sub)).chain([direct.clone()]);
            self.restrict(concept, Node::union(ways))?;
        }
        self.most_specific.push(direct);
        Ok(())
    }

    fn relation(&mut self, signature: &Signature) -> io::Result<()> {
        let term = self.names.relation(signature.relation);
        let [first, second] = signature.ends[..] else {
            let class = self.declare(term, "owl:Class")?;
            if let Some(same) = signature.class {
                self.turtle.say(&class, "owl:equivalentClass", self.class(same))?;
            }
            return self.reify(signature, &class);
        };
        let back = Role { relation: signature.relation, end: 1 };
        let (forward, inverse) = (self.declare(term, "owl:ObjectProperty")?, self.property(back));
        self.between(&forward, &self.class(first), &self.class(second))?;
        self.introduce(&inverse, "owl:ObjectProperty", &self.names.end(back.inverse()))?;
        self.between(&inverse, &self.class(second), &self.class(first))?;
        self.turtle.say(&inverse, "owl:inverseOf", &forward)?;
        signature.class.map_or(Ok(()), |class| self.reify(signature, &self.class(class)))
    }

    /// Makes the objects of `class` the links: each has exactly one object at each end.
    fn reify(&mut self, signature: &Signature, class: &Node) -> io::Result<()> {
        for role in signature.roles() {
            let ([end, link], player) = (self.end_properties(role), self.class(self.player(role)));
            let label = self.names.end(role);
            self.introduce(&end, "owl:ObjectProperty", &label)?;
            self.turtle.say(&end, "a", "owl:FunctionalProperty")?;
            self.between(&end, class, &player)?;
            self.introduce(&link, "owl:ObjectProperty", &format!("{label} of"))?;
            self.turtle.say(&link, "owl:inverseOf", &end)?;
            self.turtle.say(class, "rdfs:subClassOf", end.some(&player))?;
            // A property chain would say more, but OWL 2 DL allows no cardinality on one.
            if signature.ends.len() == 2 {
                let plays = self.property(role).some(self.class(self.player(role.inverse())));
                self.turtle.say(&link.some(class), "owl:equivalentClass", plays)?;
            }
        }
        Ok(())
    }

    fn tuple_bound(&mut self, role: Role, annotation: &str, count: u64) -> io::Result<()> {
        let [end, _] = self.end_properties(role);
        self.turtle.say(&end, annotation, Node::number(count))
    }

    /// Says that a bound is weaker in the export than in the model.
    fn note_large_bound(
        &mut self,
        concept: Concept,
        relation: Relation,
        kind: &str,
        count: u64,
    ) -> io::Result<()> {
        if count <= MAX_CARDINALITY {
            return Ok(());
        }
        let property = &self.names.relation(relation).local;
        let text = format!(
            "The {kind} bound {count} on {property} is weakened: OWL tools read no cardinality above {MAX_CARDINALITY}."
        );
        self.turtle.say(&self.class(concept), "rdfs:comment", Node::text(&text))
    }

    fn any_of(&mut self, concept: Concept, conditions: &[Condition]) -> io::Result<()> {
        for &condition in conditions {
            match condition {
                Condition::AtLeast(role, count) => {
                    self.note_large_bound(concept, role.relation, "lower", count)?
                }
                Condition::AtMost(role, count) => {
                    self.note_large_bound(concept, role.relation, "upper", count)?
                }
                Condition::Is(_) | Condition::IsNot(_) => {}
            }
        }
        self.restrict(
            concept,
            Node::union(conditions.iter().map(|&condition| self.condition(condition))),
        )
    }

    fn condition(&self, condition: Condition) -> Node {
        let (role, is_least, count) = match condition {
            Condition::Is(concept) => return self.class(concept),
            Condition::IsNot(concept) => return self.class(concept).complement(),
            Condition::AtMost(_, count) if count > MAX_CARDINALITY => {
                return Node::word("owl:", "Thing");
            }
            Condition::AtLeast(role, count) => (role, true, count.min(MAX_CARDINALITY)),
            Condition::AtMost(role, count) => (role, false, count),
        };
        let signature = self.signatures[&role.relation];
        // OWL counts distinct partners, and links that are not unique may share one.
        let partners = if is_least && !signature.is_unique { count.min(1) } else { count };
        let partner = self.class(signature.ends[role.inverse().end as usize]);
        let direct = self.property(role).cardinality(is_least, partners, Some(&partner));
        let Some(class) = signature.class else { return direct };
        let [_, link] = self.end_properties(role);
        Node::intersection([direct, link.cardinality(is_least, count, Some(&self.class(class)))])
    }

    /// OWL cannot equate two properties on one class, but it can say what follows for the partners.
    fn redefinition(&mut self, narrow: Role, wide: Role) -> io::Result<()> {
        let (narrower, wider) = (self.property(narrow), self.property(wide));
        self.sub_property(&narrower, &wider)?;
        self.turtle.say(&narrower, "ucl:redefines", &wider)?;
        let inherits = self.property(wide.inverse()).some(self.class(self.player(narrow)));
        let redefines = self.condition(Condition::AtLeast(narrow.inverse(), 1));
        self.turtle.say(&inherits, "rdfs:subClassOf", &redefines)
    }

    fn dependency(&mut self, order: Order, client: Concept, supplier: Concept) -> io::Result<()> {
        let verb = match order {
            Order::Ownership => "directlyPartOf",
            Order::Creation => "directlyCreates",
            Order::Derivation => "directlyDerivesFrom",
            Order::Call => "calls",
            Order::Use => "uses",
            Order::Dependency => "dependsOn",
        };
        if Order::STRICT.contains(&order) {
            return self.restrict(client, Node::word("ucl:", verb).some(self.class(supplier)));
        }
        let [from, to] = [client, supplier].map(|concept| self.names.concept(concept));
        let property = Node::own(self.namespace, &from.local, &format!("~{verb}~{}", to.local));
        self.introduce(&property, "owl:ObjectProperty", &format!("{verb} {}", to.label))?;
        self.between(&property, &self.class(client), &self.class(supplier))?;
        self.sub_property(&property, &Node::word("ucl:", verb))
    }

    fn datatype(&mut self, concept: Concept, values: &Values) -> io::Result<()> {
        let term = self.names.concept(concept);
        match values {
            Values::Primitive(_) => Ok(()),
            Values::Structured => self.declare(term, "owl:Class").map(drop),
            Values::OneOf(literals) => {
                let range = Node::collection(
                    "rdfs:Datatype",
                    "owl:oneOf",
                    literals.iter().map(|literal| Node::text(literal)),
                );
                let datatype = self.declare(term, "rdfs:Datatype")?;
                self.turtle.say(&datatype, "owl:equivalentClass", &range)
            }
        }
    }

    fn attribute(
        &mut self,
        attribute: Relation,
        owner: Concept,
        range: Option<Concept>,
    ) -> io::Result<Node> {
        let (kind, range) =
            match range.map(|concept| (self.class(concept), self.datatypes[&concept])) {
                Some((class, Values::Structured)) => ("owl:ObjectProperty", Some(class)),
                Some((datatype, Values::OneOf(_))) => ("owl:DatatypeProperty", Some(datatype)),
                Some((_, Values::Primitive(Some(name)))) => {
                    ("owl:DatatypeProperty", Some(Node::word("xsd:", name)))
                }
                _ => ("owl:DatatypeProperty", None),
            };
        let property = self.declare(self.names.relation(attribute), kind)?;
        self.turtle.say(&property, "rdfs:domain", self.class(owner))?;
        if let Some(range) = range {
            self.turtle.say(&property, "rdfs:range", &range)?;
        }
        Ok(property)
    }

    /// What is said of many axioms at once.
    fn gathered(&mut self) -> io::Result<()> {
        let mut ways_to_be_owned = Vec::new();
        for (family, roles) in std::mem::take(&mut self.families) {
            let mut way = self.property(roles[0]);
            if roles.len() > 1 {
                way = self.derived(family, "~family");
                let label = format!("part of, as in {}", self.names.relation(family).label);
                self.introduce(&way, "owl:ObjectProperty", &label)?;
                roles.iter().try_for_each(|&role| self.sub_property(&self.property(role), &way))?;
            }
            self.sub_property(&way, &Node::word("ucl:", "directlyPartOf"))?;
            ways_to_be_owned.push(way.some("owl:Thing"));
        }
        self.disjoint_classes(ways_to_be_owned)?;
        let most_specific = std::mem::take(&mut self.most_specific);
        self.disjoint_classes(most_specific)
    }
}

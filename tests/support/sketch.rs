//! Writes Eclipse UML2 XMI from a sketch: statements on lines, or between semicolons.
//!
//! ```text
//! class A                    abstract A                 A < B
//! r: A 1..2, B 0..*          an association; its ends are r_0 and r_1, and `?` states no bounds
//! r: A 1, B * part           other marks: bag, qualified, subsets=s_1, redefines=s_1
//! class r: A *, B *          an association class
//! A.x: B 2                   an attribute
//! disjoint S A B             also complete, and partition for both: A and B specialise S
//! xor r s                    create A B                 also derive, call, instantiate
//! ```

use std::collections::BTreeMap;
use std::fmt::Write;

#[derive(Default)]
struct Classifier {
    attributes: String,
    body: String,
    is_association: bool,
    is_class: bool,
}

pub fn xmi(sketch: &str) -> String {
    let mut writer = Writer::default();
    for (number, statement) in
        sketch.split(['\n', ';']).map(str::trim).filter(|line| !line.is_empty()).enumerate()
    {
        writer.statement(number, statement);
    }
    let mut text = String::from(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<xmi:XMI xmlns:xmi=\"http://www.omg.org/spec/XMI/20131001\" \
         xmlns:uml=\"http://www.eclipse.org/uml2/5.0.0/UML\">\n<uml:Model xmi:id=\"model\" name=\"Model\">\n",
    );
    for name in &writer.order {
        let Classifier { attributes, body, is_association, is_class } = &writer.classifiers[name];
        let kind = match (is_association, is_class) {
            (true, true) => "AssociationClass",
            (true, false) => "Association",
            _ => "Class",
        };
        writeln!(text, "<packagedElement xmi:type=\"uml:{kind}\" xmi:id=\"{name}\" name=\"{name}\"{attributes}>\n{body}</packagedElement>").unwrap();
    }
    text + &writer.elements + "</uml:Model>\n" + &writer.stereotypes + "</xmi:XMI>\n"
}

#[derive(Default)]
struct Writer {
    order: Vec<String>,
    classifiers: BTreeMap<String, Classifier>,
    elements: String,
    stereotypes: String,
}

impl Writer {
    fn classifier(&mut self, name: &str) -> &mut Classifier {
        if !self.classifiers.contains_key(name) {
            self.order.push(name.into());
        }
        self.classifiers.entry(name.into()).or_default()
    }

    fn statement(&mut self, number: usize, statement: &str) {
        if let Some((head, ends)) = statement.split_once(':') {
            return self.relationship(head, ends);
        }
        match statement.split_whitespace().collect::<Vec<_>>()[..] {
            [sub, "<", general] => _ = self.generalize(sub, general),
            ["class", name] => _ = self.classifier(name),
            ["abstract", name] => self.classifier(name).attributes += " isAbstract=\"true\"",
            ["xor", ref listed @ ..] => {
                writeln!(
                    self.elements,
                    "<ownedRule xmi:id=\"xor{number}\" name=\"xor\" constrainedElement=\"{}\"/>",
                    listed.join(" ")
                )
                .unwrap();
            }
            [flags @ ("disjoint" | "complete" | "partition"), general, ref subs @ ..] => {
                let members: Vec<_> =
                    subs.iter().map(|sub| self.generalize(sub, general)).collect();
                let flags = format!(
                    "isDisjoint=\"{}\" isCovering=\"{}\"",
                    flags != "complete",
                    flags != "disjoint"
                );
                let head = format!("xmi:type=\"uml:GeneralizationSet\" xmi:id=\"set{number}\"");
                writeln!(
                    self.elements,
                    "<packagedElement {head} generalization=\"{}\" {flags}/>",
                    members.join(" ")
                )
                .unwrap();
            }
            [stereotype, client, supplier] => {
                [client, supplier].iter().for_each(|name| _ = self.classifier(name));
                let ends = format!("client=\"{client}\" supplier=\"{supplier}\"");
                writeln!(
                    self.elements,
                    "<packagedElement xmi:type=\"uml:Usage\" xmi:id=\"d{number}\" {ends}/>"
                )
                .unwrap();
                writeln!(self.stereotypes, "<standard:{stereotype} base_Usage=\"d{number}\"/>")
                    .unwrap();
            }
            _ => panic!("cannot read `{statement}`"),
        }
    }

    fn generalize(&mut self, sub: &str, general: &str) -> String {
        self.classifier(general);
        let id = format!("{sub}_is_{general}");
        let line = format!("<generalization xmi:id=\"{id}\" general=\"{general}\"/>\n");
        if !self.classifier(sub).body.contains(&line) {
            self.classifier(sub).body += &line;
        }
        id
    }

    fn relationship(&mut self, head: &str, ends: &str) {
        if let Some((owner, name)) = head.split_once('.') {
            let attribute = self.property("ownedAttribute", name, ends);
            return self.classifier(owner).body += &attribute;
        }
        let name = head.trim_start_matches("class ");
        let body: String = ends
            .split(", ")
            .enumerate()
            .map(|(place, end)| self.property("ownedEnd", &format!("{name}_{place}"), end))
            .collect();
        let association = self.classifier(name);
        association.body += &body;
        (association.is_association, association.is_class) = (true, name != head);
    }

    fn property(&mut self, tag: &str, id: &str, end: &str) -> String {
        let [class, bounds, ref marks @ ..] = end.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("cannot read `{end}`")
        };
        self.classifier(class);
        let (mut attributes, mut body) = (String::new(), String::new());
        for mark in marks {
            match (mark.split_once('='), *mark) {
                (Some(("subsets", wide)), _) => {
                    write!(attributes, " subsettedProperty=\"{wide}\"").unwrap()
                }
                (Some(("redefines", wide)), _) => {
                    write!(attributes, " redefinedProperty=\"{wide}\"").unwrap()
                }
                (_, "part") => attributes += " aggregation=\"composite\"",
                (_, "bag") => attributes += " isUnique=\"false\"",
                (_, "qualified") => {
                    write!(body, "<qualifier xmi:id=\"{id}_key\" name=\"key\"/>").unwrap()
                }
                _ => panic!("cannot read `{mark}`"),
            }
        }
        if bounds != "?" {
            let (lower, upper) = bounds.split_once("..").unwrap_or((bounds, bounds));
            write!(body, "<lowerValue value=\"{lower}\"/><upperValue value=\"{upper}\"/>").unwrap();
        }
        format!(
            "<{tag} xmi:id=\"{id}\" name=\"{id}\" type=\"{class}\"{attributes}>{body}</{tag}>\n"
        )
    }
}

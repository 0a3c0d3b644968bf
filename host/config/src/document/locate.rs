//! Finds the line of a value.

use saphyr_parser::{Event, Parser, Span};

type Item<'a> = (Event<'a>, Span);

/// The line of the value at `path`, or else of its nearest parent that is written out.
pub fn line(text: &str, path: &[String]) -> Option<usize> {
    let mut events = Parser::new_from_str(text).map_while(Result::ok);
    let mut node =
        events.find(|(it, _)| !matches!(it, Event::StreamStart | Event::DocumentStart(..)))?;
    for key in path {
        let Some(child) = child(&node.0, key, &mut events) else { break };
        node = child;
    }
    (!matches!(node.0, Event::StreamEnd)).then(|| node.1.start.line())
}

/// The first event of a list's item or a map's value. A value has the position of its key.
fn child<'a>(
    parent: &Event<'_>,
    key: &str,
    events: &mut impl Iterator<Item = Item<'a>>,
) -> Option<Item<'a>> {
    match parent {
        Event::SequenceStart(..) => {
            for _ in 0..key.parse().ok()? {
                skip(&first_event(events)?.0, events)?;
            }
            first_event(events)
        }
        Event::MappingStart(..) => loop {
            let (name, position) = first_event(events)?;
            skip(&name, events)?;
            let (value, _) = first_event(events)?;
            if matches!(name, Event::Scalar(text, ..) if text == key) {
                return Some((value, position));
            }
            skip(&value, events)?;
        },
        _ => None,
    }
}

/// The first event of the next node, or none where the list or the map ends.
fn first_event<'a>(events: &mut impl Iterator<Item = Item<'a>>) -> Option<Item<'a>> {
    events.next().filter(|(event, _)| nesting(event) >= 0)
}

/// Reads past the rest of the node that began with `first`.
fn skip<'a>(first: &Event<'_>, events: &mut impl Iterator<Item = Item<'a>>) -> Option<()> {
    let mut depth = nesting(first);
    while depth > 0 {
        depth += nesting(&events.next()?.0);
    }
    Some(())
}

fn nesting(event: &Event<'_>) -> i32 {
    match event {
        Event::SequenceStart(..) | Event::MappingStart(..) => 1,
        Event::SequenceEnd | Event::MappingEnd => -1,
        _ => 0,
    }
}

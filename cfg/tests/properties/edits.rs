//! Edge edits, on a client whose edges can be told apart by their arguments.

use crate::graphs::{EdgesToEntry, for_random_graphs, graph};
use cranelift_entity::EntityRef;
use gpuc_cfg::edges::{self, Edge, EdgeEditor, EditError};
use gpuc_cfg::{Block, Cfg, Graph, Inst, Value};

/// Each block of the graph that it is made from has one parameter, and each edge an argument of its own.
#[derive(Clone, Debug, PartialEq)]
struct Client {
    edges: Vec<Vec<(Block, Vec<Value>)>>,
    indirect: Option<Block>,
    barrier: Option<Block>,
}

impl Client {
    fn new(graph: &Graph) -> Self {
        let mut arguments = (0..).map(Value::new);
        let mut edges_of =
            |from| graph.edge_targets(from).iter().map(|&to| (to, vec![arguments.next().unwrap()])).collect();
        Self { edges: graph.blocks().map(&mut edges_of).collect(), indirect: None, barrier: None }
    }

    fn graph(&self) -> Graph {
        Graph::new(self.edges.len(), Block::new(0), |from| self.edges[from.index()].iter().map(|edge| edge.0))
    }
}

impl EdgeEditor for Client {
    fn outgoing_count(&self, from: Block) -> usize {
        self.edges[from.index()].len()
    }

    fn target(&self, edge: Edge) -> Block {
        self.edges[edge.from.index()][edge.index].0
    }

    fn arguments(&self, edge: Edge) -> &[Value] {
        &self.edges[edge.from.index()][edge.index].1
    }

    fn accepts(&self, _: Block, arguments: &[Value]) -> bool {
        arguments.len() == 1
    }

    fn is_splittable(&self, edge: Edge) -> bool {
        self.indirect != Some(edge.from)
    }

    fn unclonable_instruction(&self, block: Block) -> Option<Inst> {
        (self.barrier == Some(block)).then_some(Inst::new(7))
    }

    fn set_edge(&mut self, edge: Edge, target: Block, arguments: &[Value]) {
        self.edges[edge.from.index()][edge.index] = (target, arguments.to_vec());
    }

    fn delete_edge(&mut self, edge: Edge) {
        self.edges[edge.from.index()].remove(edge.index);
    }

    fn add_jump_block(&mut self, target: Block, arguments: &[Value]) -> Block {
        self.edges.push(vec![(target, arguments.to_vec())]);
        Block::new(self.edges.len() - 1)
    }

    fn clone_block(&mut self, block: Block) -> Block {
        self.edges.push(self.edges[block.index()].clone());
        Block::new(self.edges.len() - 1)
    }
}

#[test]
fn splitting_leaves_no_critical_edge_and_keeps_each_argument() {
    for_random_graphs(500, EdgesToEntry::Allowed, |graph, _| {
        let (before, mut after) = (Client::new(graph), Client::new(graph));
        let added = edges::split_critical_edges(&mut after, graph).unwrap();
        assert_eq!(edges::critical_edges(&after.graph()).count(), 0);
        assert_eq!(added.len(), edges::critical_edges(graph).count());
        for (old, new) in before.edges.iter().flatten().zip(after.edges.iter().flatten()) {
            assert_eq!(old, if added.contains(&new.0) { &after.edges[new.0.index()][0] } else { new });
        }
    });
}

#[test]
fn parallel_edges_are_edited_one_or_all() {
    let graph = graph(3, &[(0, 1), (0, 2), (0, 1), (0, 1)]);
    let [from, old, new] = [0, 1, 2].map(Block::new);
    assert_eq!((edges::incoming_edge_count(&graph, old), edges::unique_predecessors(&graph, old)), (3, vec![from]));
    let mut client = Client::new(&graph);
    let edge = |target, argument| (target, vec![Value::new(argument)]);
    edges::remove_edge(&mut client, Edge { from, index: 2 }).unwrap();
    assert_eq!(client.edges[0], [edge(old, 0), edge(new, 1), edge(old, 3)]);
    assert_eq!(edges::redirect_all(&mut client, from, old, new), Ok(2));
    assert_eq!(client.edges[0], [edge(new, 0), edge(new, 1), edge(new, 3)]);
    edges::redirect_edge(&mut client, Edge { from, index: 1 }, old, &[Value::new(9)]).unwrap();
    assert_eq!(edges::remove_all(&mut client, from, new), 2);
    assert_eq!(client.edges[0], [edge(old, 9)]);
}

#[test]
fn a_refused_edit_changes_nothing() {
    let graph = graph(3, &[(0, 1), (0, 2), (1, 2), (1, 2)]);
    let [entry, indirect, barrier] = [0, 1, 2].map(Block::new);
    let before = Client { indirect: Some(indirect), barrier: Some(barrier), ..Client::new(&graph) };
    let mut client = before.clone();
    let (free, fixed, missing) =
        (Edge { from: entry, index: 1 }, Edge { from: indirect, index: 0 }, Edge { from: entry, index: 2 });
    assert_eq!(edges::split_critical_edges(&mut client, &graph), Err(EditError::NotSplittable(fixed)));
    assert_eq!(edges::redirect_all(&mut client, indirect, barrier, entry), Err(EditError::NotSplittable(fixed)));
    assert_eq!(edges::clone_target(&mut client, free), Err(EditError::NotClonable(Inst::new(7))));
    assert_eq!(edges::redirect_edge(&mut client, free, indirect, &[]), Err(EditError::WrongArguments(indirect)));
    assert_eq!(edges::remove_edge(&mut client, missing), Err(EditError::NoSuchEdge(missing)));
    assert_eq!(client, before);
}

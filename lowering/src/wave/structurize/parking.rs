//! Where lanes wait, how they are remembered, and which stop the wave goes to next.

use super::{Arrival, Lanes, Path, Walk};
use crate::wave::stops::Stop;
use crate::wave::waiting::{Group, Waiting};
use crate::wave::{Place, Step, WaveEdge};
use cranelift_entity::EntityRef;
use gpuc_frontend::ir::{Block, Edge, Properties};
use smallvec::SmallVec;

impl Walk<'_> {
    /// If no other lanes can join them first, the active lanes are just those that will reach their reunion.
    pub(super) fn expect_reunion(&mut self, path: &mut Path, from: Stop) -> Option<Step> {
        let stop = self.reunions[from.index()];
        if self.next_stop(&path.waiting) <= stop || !self.open_near(stop) {
            return None;
        }
        path.waiting.add(Group { stop, complete: true, occupied: path.lanes == Lanes::Occupied });
        Some(Step::Expect(stop))
    }

    pub(super) fn park(&mut self, waiting: &mut Waiting, from: Block, edge: Edge) -> Place {
        let stop = self.reached(from, edge);
        self.parked_edges[stop.index()] = Some(edge);
        let place = if waiting.is_complete(stop) { Place::Nowhere } else { self.open(stop) };
        match place {
            Place::Near(_) => waiting.add(Group::partial(stop)),
            Place::Far(_) => waiting.add_far(stop),
            Place::Nowhere => {}
        }
        place
    }

    /// The first lanes to wait at a stop decide, for all paths, how they are remembered.
    pub(super) fn open(&mut self, stop: Stop) -> Place {
        if stop == self.wave.stops.end() {
            Place::Nowhere
        } else if self.open_near(stop) {
            Place::Near(stop)
        } else {
            self.far.insert(stop);
            Place::Far(stop)
        }
    }

    pub(super) fn open_near(&mut self, stop: Stop) -> bool {
        // Some masks are kept for the small ifs that lie between the ends of long edges.
        const SMALL_IF_STOPS: usize = 4;
        const KEPT_ONE_IN: usize = 5;
        let is_long = stop.index() - self.here.index() > SMALL_IF_STOPS;
        let kept_back = if is_long { self.near_limit / KEPT_ONE_IN } else { 0 };
        if self.near.contains(&stop) {
            return true;
        }
        let has_room = self.near.len() + kept_back < self.near_limit && !self.far.contains(&stop);
        if has_room {
            self.near.push(stop);
        }
        has_room
    }

    /// A parameter stays scalar only if it does not matter by which edge the waiting lanes came.
    pub(super) fn find_parked_parameters(&mut self) {
        let function = self.function;
        for &block in self.cycles.order() {
            for &edge in function.outgoing_edges(block) {
                let Some(parked) = self.parked_edges[self.reached(block, edge).index()] else { continue };
                let arguments = function.edge_arguments(edge).iter().zip(function.edge_arguments(parked));
                for (&parameter, (&own, &other)) in
                    function.parameters(function.edge_target(edge)).iter().zip(arguments)
                {
                    if own != other
                        || self.uniformity.is_divergent(parameter) && !function[own].is(Properties::CONSTANT)
                    {
                        self.wave.parked_parameters.insert(parameter);
                    }
                }
            }
        }
    }

    pub(super) fn next_stop(&self, waiting: &Waiting) -> Stop {
        let far = waiting.far_until.and_then(|last| self.far.first().copied().filter(|&first| first <= last));
        waiting.nearest_group().into_iter().chain(far).fold(self.wave.stops.end(), Stop::min)
    }

    pub(super) fn go_to_next_stop(&mut self, edge: WaveEdge, lanes: Lanes, waiting: Waiting) {
        self.arrive(self.next_stop(&waiting), edge, lanes, waiting);
    }

    pub(super) fn arrive(&mut self, stop: Stop, edge: WaveEdge, lanes: Lanes, waiting: Waiting) {
        let earlier = self.last_arrival[stop.index()].replace(self.arrivals.len() as u32);
        self.arrivals.push(Arrival { edge, lanes, waiting, earlier });
    }

    pub(super) fn take_arrivals(&mut self) -> SmallVec<[Arrival; 2]> {
        let mut taken = SmallVec::new();
        let mut link = self.last_arrival[self.here.index()];
        while let Some(index) = link {
            let arrival = &mut self.arrivals[index as usize];
            link = arrival.earlier;
            taken.push(Arrival { waiting: std::mem::take(&mut arrival.waiting), ..*arrival });
        }
        taken
    }
}

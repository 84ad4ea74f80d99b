import { Module } from '@nestjs/common';
import { MirrorModule } from '../mirror/mirror.module.js';
import { NeighbourPins } from './neighbour-pins.js';
import { SubmodulePins } from './submodule-pins.js';

@Module({
  imports: [MirrorModule],
  providers: [NeighbourPins, SubmodulePins],
  exports: [NeighbourPins, SubmodulePins],
})
export class NeighbourModule {}

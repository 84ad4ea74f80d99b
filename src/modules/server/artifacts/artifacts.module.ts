import { Module } from '@nestjs/common';
import { ArtifactsController } from './artifacts.controller.js';
import { ArtifactsService } from './artifacts.service.js';
import { Uploads } from './uploads.js';

@Module({ controllers: [ArtifactsController], providers: [ArtifactsService, Uploads] })
export class ArtifactsModule {}
